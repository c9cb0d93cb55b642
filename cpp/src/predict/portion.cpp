#include "predict/portion.h"

#include <utility>

namespace tcakit::prediction {

Shape shape_of(TrainingSet& set) {
  return {set.rows().cols(), set.domains().count, set.domains().targets, set.labels().width,
          !set.labels().real()};
}

Portion::Portion(const Shape& shape, TrainingSet& set, std::vector<Index> places,
                 Span<double> totals)
    : Shape(shape), weights(Eigen::Map<const Vec>(totals.data, totals.size)) {
  const Labels& given = set.labels();
  domains.reserve(places.size());
  labels.reserve(places.size());
  for (const Index place : places) {
    domains.push_back(set.domains().codes[place]);
    labels.push_back(given.codes[place]);
  }
  if (given.real()) values = given.values(places, all);
  if (!set.kept().empty()) {
    for (Index& place : places) place = set.kept()[place];
  }
  rows = Rows(set.data().X).select_owned(std::move(places));
}

Mat Portion::responses(const std::vector<Index>& members) const {
  if (!classifies) return values(members, all);
  Mat indicators = Mat::Zero(length(members), width);
  for (Index k = 0; k < length(members); ++k) indicators(k, labels[members[k]]) = 1;
  return indicators;
}

}  // namespace tcakit::prediction
