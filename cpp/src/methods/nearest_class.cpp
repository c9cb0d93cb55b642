#include "methods/nearest_class.h"

#include <utility>

namespace tcakit {
namespace {

Mat directions(Mat rows) {
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i).stableNormalize();
  return rows;
}

}  // namespace

NearestClass::NearestClass(const Context& context, Mat labelled, std::vector<std::int32_t> classes,
                           Mat trial, const Options& options)
    : labelled_(directions(std::move(labelled))),
      classes_(std::move(classes)),
      index_(context, Rows(view_of(labelled_)), Rows(view_of(directions(std::move(trial)))), 1,
             search_for(options), classes_) {}

std::vector<std::int32_t> NearestClass::classes_of(const Context& context, Mat unlabelled) const {
  const Mat queries = directions(std::move(unlabelled));
  const Neighbors nearest = index_.search(context, Rows(view_of(queries)));
  std::vector<std::int32_t> found;
  found.reserve(nearest.indices.size());
  for (const Index row : nearest.indices) found.push_back(classes_[row]);
  return found;
}

LabelledRows::LabelledRows(Span<std::int32_t> codes) {
  for (Index i = 0; i < codes.size; ++i) {
    (codes[i] >= 0 ? labelled : unlabelled).push_back(i);
    if (codes[i] >= 0) classes.push_back(codes[i]);
  }
}

}  // namespace tcakit
