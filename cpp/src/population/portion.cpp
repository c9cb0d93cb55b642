#include "population/portion.h"

#include <utility>

namespace tcakit {

Shape shape_of(TrainingSet& set) {
  const bool labelled = set.has_labels();
  return {set.rows().cols(), set.domains().count, set.domains().targets(),
          labelled ? set.labels().width : 0, !labelled || !set.labels().real()};
}

Portion::Portion(TrainingSet& set, Span<double> totals) : Shape(shape_of(set)) {
  std::vector<Index> places;
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (weight_at(totals, i) > 0) places.push_back(i);
  }
  weights.resize(length(places));
  domains.resize(places.size());
  labels.assign(places.size(), -1);
  for (Index k = 0; k < length(places); ++k) {
    weights(k) = weight_at(totals, places[k]);
    domains[k] = set.domains().codes[places[k]];
    if (width > 0) labels[k] = set.labels().codes[places[k]];
  }
  if (!classifies) values = set.labels().values(places, all);
  if (!set.kept().empty()) {
    for (Index& place : places) place = set.kept()[place];
  }
  rows = Rows(set.data().X).select_owned(std::move(places));
}

void Portion::keep_outputs(const std::vector<Index>& outputs) {
  if (outputs.empty()) return;
  width = length(outputs);
  values = values(all, outputs).eval();
  for (Index i = 0; i < count(); ++i) {
    if (!values.row(i).hasNaN()) continue;
    labels[i] = -1;
    values.row(i).setZero();
  }
}

Mat Portion::responses(const std::vector<Index>& members) const {
  if (!classifies) return values(members, all);
  Mat indicators = Mat::Zero(length(members), width);
  for (Index k = 0; k < length(members); ++k) indicators(k, labels[members[k]]) = 1;
  return indicators;
}

}  // namespace tcakit
