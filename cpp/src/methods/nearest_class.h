#pragma once

#include <cstdint>
#include <vector>

#include "graph/neighbor_index.h"

namespace tcakit {

// JDA's pseudo-labels: an embedded row takes the class of the labelled row that is nearest in
// direction.
class NearestClass {
 public:
  // `trial` holds the unlabelled rows at trial_rows.
  NearestClass(const Context& context, Mat labelled, std::vector<std::int32_t> classes, Mat trial,
               const Options& options);
  NearestClass(const NearestClass&) = delete;
  NearestClass& operator=(const NearestClass&) = delete;
  ~NearestClass() = default;

  std::vector<std::int32_t> classes_of(const Context& context, Mat unlabelled) const;
  const NeighborIndex& index() const { return index_; }

 private:
  Mat labelled_;
  std::vector<std::int32_t> classes_;
  NeighborIndex index_;
};

// The rows that have a class and those that have −1, and the classes of the first.
struct LabelledRows {
  explicit LabelledRows(Span<std::int32_t> codes);

  std::vector<Index> labelled, unlabelled;
  std::vector<std::int32_t> classes;
};

// How well the searches of a fit's rounds went. It warns only of the first that is poor.
struct SearchRecord {
  void note(const Context& context, const NeighborIndex& index) {
    recall = index.recall();
    warned = warned || index.warn_if_poor(context);
  }

  std::optional<double> recall;
  bool warned = false;
};

}  // namespace tcakit
