#include "data/shares.h"

#include <algorithm>

#include "linalg/simplex.h"

namespace tcakit {

Clusters cluster_targets(const Context& context, const Mat& values, Span<double> weights,
                         double rows, std::uint64_t seed) {
  constexpr double rows_per_group = 15;
  constexpr double fewest_groups = 3;
  const auto count =
      static_cast<Index>(std::clamp(rows / rows_per_group, fewest_groups, real(most_groups)));
  return kmeans(context, values, std::min(count, values.rows()), weights, seed);
}

Mat nearest_shares(const Context& context, const Mat& dots, Index groups) {
  Mat shares(dots.rows() - groups, groups);
  for (Index k = groups; k < dots.rows(); ++k) {
    // (m_a − m)·(m_b − m), for this mean m
    Mat from_mean = dots.topLeftCorner(groups, groups).array() + dots(k, k);
    from_mean.colwise() -= dots.col(k).head(groups);
    from_mean.rowwise() -= dots.row(k).head(groups);
    shares.row(k - groups) = nearest_mixture(context, from_mean).transpose();
  }
  return shares;
}

}  // namespace tcakit
