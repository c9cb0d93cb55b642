#pragma once

#include <algorithm>
#include <vector>

#include "base/matrix.h"
#include "base/random.h"

namespace tcakit {

// Some rows in increasing order, and the weight that each stands for.
struct Draw {
  std::vector<Index> places;
  Vec weights;
};

// At most `count` rows, each with a chance in proportion to its step in the running `totals`. There
// is one from each of equal stretches of the total, so a row that holds two stretches is sure to be
// drawn.
inline Draw draw_in_proportion(const Vec& totals, Span<double> weights, Index count,
                               Random& random) {
  const double stretch = totals(totals.size() - 1) / real(count);
  std::vector<Index> places;
  std::vector<double> stands_for;
  for (Index k = 0; k < count; ++k) {
    const double point = (real(k) + (1 + random.symmetric()) / 2) * stretch;
    const Index row = std::upper_bound(totals.begin(), totals.end() - 1, point) - totals.begin();
    if (places.empty() || places.back() != row) {
      places.push_back(row);
      stands_for.push_back(0);
    }
    const double part = totals(row) - (row > 0 ? totals(row - 1) : 0);
    if (part > 0) stands_for.back() += weight_at(weights, row) * stretch / part;
  }
  return {std::move(places), Eigen::Map<const Vec>(stands_for.data(), length(stands_for))};
}

}  // namespace tcakit
