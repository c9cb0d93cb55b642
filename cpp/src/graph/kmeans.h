#pragma once

#include <cstdint>
#include <vector>

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

struct Clusters {
  Mat centres;
  std::vector<Index> members;  // each point's cluster
};

// Lloyd's k-means from a k-means++ start. No cluster is empty, so there may be fewer than `count`.
// Weights must be positive, and count as copies of the points. Later rounds move few points, and no
// user of the clusters needs them to be the very best.
Clusters kmeans(const Context& context, const Mat& points, Index count, Span<double> weights = {},
                std::uint64_t seed = 0, int most_rounds = 30);

}  // namespace tcakit
