#pragma once

// The rows of a fit, with all that is known about each. This is the one place that decides which
// rows count, which domains are targets, and which labels may be read.

#include <optional>

#include "base/memo.h"
#include "base/rows.h"
#include "tcakit/chunked.h"
#include "tcakit/fit.h"

namespace tcakit {

struct Domains {
  Index count = 1;
  Index targets = 0;                // the first so many domains had negative numbers
  std::vector<std::int32_t> codes;  // each row's, from 0

  bool is_target(Index row) const { return codes[row] < targets; }
};

struct Labels {
  Index width = 0;  // classes, or real targets
  // Each row's class, from 0 in the order of the numbers given; 0 if there are real targets; and −1
  // if the row's label may not be read.
  std::vector<std::int32_t> codes;
  // Real targets, z-scored over the labelled rows and 0 on the others. Otherwise empty.
  Mat values;
  RowVec means, deviations;  // of the real targets, as they were given

  bool real() const { return values.size() > 0; }
};

// The sizes on which all chunks of a fit agree.
struct ChunkShape {
  Index domains, labels, covariates;
  ChunkRoles roles{};
};

class TrainingSet {
 public:
  // Rows of weight 0 are left out. The context and the data must outlive the set.
  TrainingSet(const Context& context, const Dataset& data);
  // Some of the rows of a chunked fit, or none of them.
  TrainingSet(const Context& context, const Chunk& chunk, const ChunkShape& shape);
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;
  ~TrainingSet() = default;

  const Dataset& data() const { return data_; }
  // False for a chunk.
  bool whole() const { return whole_; }

  const Rows& rows() const { return rows_; }
  // The dataset's rows that count. Empty if all do.
  Span<Index> kept() const { return kept_; }
  // Empty if each is 1.
  Span<double> weights() const { return weights_; }
  const Domains& domains() const { return domains_; }
  // Centred, for a whole set.
  const Mat& covariates() const { return covariates_; }

  bool has_labels() const;
  // Read and checked on first use, so a method that needs no label reads none.
  const Labels& labels();

  // For terms that several settings can share.
  Memo& memo() { return memo_; }
  double bytes() const;

 private:
  // A row's place in the dataset.
  Index origin(Index row) const { return kept_.empty() ? row : kept_[row]; }
  void keep_weighted_rows();
  void read_domains();
  void read_covariates(Index width);
  bool is_labelled(Index row) const;
  Labels read_labels() const;
  void read_targets(const std::vector<Index>& labelled, Labels& labels) const;

  const Context& context_;
  Dataset data_;
  bool whole_;
  std::vector<Index> kept_;
  std::vector<double> kept_weights_;
  Rows rows_;
  Span<double> weights_;
  Domains domains_;
  Mat covariates_;
  std::optional<Labels> labels_;
  Memo memo_;
};

}  // namespace tcakit
