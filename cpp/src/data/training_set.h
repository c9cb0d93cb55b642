#pragma once

#include "base/memo.h"
#include "base/rows.h"
#include "tcakit/chunked.h"

namespace tcakit {

// What a column of real targets or covariates is like. The summaries of chunks can be joined.

struct Summary {
  double weight = 0, mean = 0, deviation = 0, lowest = HUGE_VAL, highest = -HUGE_VAL;
  // A hash of the rows that hold a value, which is equal for columns with the same missing cells.
  std::uint64_t rows = 0;

  void join(const Summary& other);
};

// One for each column. NaN is missing, and the rows are numbered from `first`.
std::vector<Summary> summarise(const Mat& values, Span<double> weights, Index first = 0);

// The rows of a fit, with all that is known about each. This is the one place that decides which
// rows count, which domains are targets, and which labels may be read.

struct Domains {
  Index count = 1;
  std::vector<std::uint8_t> roles{0};  // for each domain, 1 if it is a target
  std::vector<std::int32_t> codes;     // each row's, from 0

  Index targets() const { return std::count(roles.begin(), roles.end(), 1); }
  bool has_both_roles() const { return targets() > 0 && targets() < count; }
  bool is_target(Index row) const { return roles[codes[row]] != 0; }
};

// For each of the domains with these numbers, 1 if it is a target.
std::vector<std::uint8_t> roles_of(const std::vector<std::int32_t>& numbers,
                                   const std::vector<std::int32_t>& target_domains);

struct Labels {
  Index width = 0;  // classes, or real targets
  // Each row's class, from 0 in the order of the numbers given; 0 if there are real targets; and −1
  // if the row's label may not be read.
  std::vector<std::int32_t> codes;
  // Real targets, z-scored over the labelled rows, and NaN where a row has none. Otherwise empty.
  Mat values;
  std::vector<Summary> summaries;  // of the real targets, as they were given

  bool real() const { return values.size() > 0; }
};

// What all chunks of a fit agree on.
struct ChunkShape {
  std::vector<std::uint8_t> roles;  // as in Domains
  Index n_features = 0, n_labels = 0, n_covariates = 0;
  bool classifies = true;
  // Over all chunks. Until these are known, a chunk's set holds the values as they were given.
  std::vector<Summary> targets{}, covariates{};
  bool allows_missing = false;  // Whether X may hold NaN.

  template <class Message>
  void fields(Message& message) {
    message(roles, n_features, n_labels, n_covariates, classifies, targets, covariates,
            allows_missing);
  }
};

void check_class_count(Index classes);
// Refuses real targets that have no label, or do not vary.
void check_targets(const std::vector<Summary>& targets);

class TrainingSet : NonCopyable {
 public:
  // Rows of weight 0 are left out. The context and the data must outlive the set.
  TrainingSet(const Context& context, const Dataset& data);
  // Some of the rows of a chunked fit, or none of them.
  TrainingSet(const Context& context, const Chunk& chunk, const ChunkShape& shape,
              const ClassNames& class_names = {});

  const Dataset& data() const { return data_; }
  // False for a chunk.
  bool whole() const { return whole_; }

  const Rows& rows() const { return rows_; }
  // The dataset's rows that count. Empty if all do.
  Span<Index> kept() const { return kept_; }
  // Empty if each is 1.
  Span<double> weights() const { return weights_; }
  const Domains& domains() const { return domains_; }
  // Centred, and each brought to a range of 1.
  const Mat& covariates() const { return covariates_; }

  bool has_labels() const;
  // Whether the sources' labels vary, in every output. Unlike `labels`, it refuses none for that.
  bool sources_vary() const;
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
  void standardise_covariates(const std::vector<Summary>& summaries);
  bool is_labelled(Index row) const;
  void check_label_lengths() const;
  Labels read_labels() const;
  Mat read_targets(const std::vector<std::int32_t>& codes) const;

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

std::vector<Index> domain_sizes(const Domains& domains);

// The rows that are named, in increasing order. Each domain's positions must be in that order.
std::vector<Index> rows_at(const Domains& domains, const std::vector<DomainRow>& chosen);

}  // namespace tcakit
