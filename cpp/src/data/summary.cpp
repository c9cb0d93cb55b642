#include "data/summary.h"

#include <algorithm>

#include "base/random.h"

namespace tcakit {

void Summary::join(const Summary& other) {
  if (other.weight == 0) return;
  weight += other.weight;
  const double share = other.weight / weight;
  const double gap = other.mean - mean;
  mean += share * gap;
  deviation = std::hypot(std::sqrt(1 - share) * deviation, std::sqrt(share) * other.deviation,
                         std::sqrt(share * (1 - share)) * gap);
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
  rows += other.rows;
}

std::vector<Summary> summarise(const Mat& values, Span<double> weights, Index first) {
  std::vector<Summary> summaries(values.cols());
  Vec known(values.rows());
  Vec shares(values.rows());
  for (Index j = 0; j < values.cols(); ++j) {
    Summary& summary = summaries[j];
    Index count = 0;
    for (Index i = 0; i < values.rows(); ++i) {
      if (std::isnan(values(i, j)) || weight_at(weights, i) == 0) continue;
      known(count) = values(i, j);
      shares(count++) = weight_at(weights, i);
      summary.rows += Random(first + i).next();
    }
    if (count == 0) continue;
    const auto column = known.head(count).array();
    summary.weight = shares.head(count).sum();
    const auto share = shares.head(count).array() / summary.weight;
    summary.mean = (share * column).sum();
    summary.deviation = ((column - summary.mean) * share.sqrt()).matrix().stableNorm();
    summary.lowest = column.minCoeff();
    summary.highest = column.maxCoeff();
  }
  return summaries;
}

}  // namespace tcakit
