#pragma once

#include "graph/neighbor_index.h"

namespace tcakit {

// JDA's pseudo-labels: an embedded row takes the class of the labelled row that is nearest in
// direction.
class NearestClass : NonCopyable {
 public:
  // `trial` holds the unlabelled rows at trial_rows.
  NearestClass(const Context& context, Mat labelled, std::vector<std::int32_t> classes, Mat trial,
               const Options& options)
      : labelled_(directions(std::move(labelled))),
        classes_(std::move(classes)),
        index_(context, Rows(view_of(labelled_)), Rows(view_of(directions(std::move(trial)))), 1,
               search_for(options), classes_) {}

  std::vector<std::int32_t> classes_of(const Context& context, Mat unlabelled) const {
    const Mat queries = directions(std::move(unlabelled));
    std::vector<std::int32_t> found;
    for (const Index row : index_.search(context, Rows(view_of(queries))).indices)
      found.push_back(classes_[row]);
    return found;
  }
  const NeighborIndex& index() const { return index_; }

 private:
  static Mat directions(Mat rows) {
    for (Index i = 0; i < rows.rows(); ++i) rows.row(i).stableNormalize();
    return rows;
  }

  Mat labelled_;
  std::vector<std::int32_t> classes_;
  NeighborIndex index_;
};

// The rows that have a class and those that have −1, and the classes of the first.
struct LabelledRows {
  explicit LabelledRows(Span<std::int32_t> codes) {
    for (Index i = 0; i < codes.size; ++i) {
      (codes[i] >= 0 ? labelled : unlabelled).push_back(i);
      if (codes[i] >= 0) classes.push_back(codes[i]);
    }
  }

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
