#pragma once

// The groups of a label, and how common each seems to be among rows that have no label.

#include "graph/kmeans.h"

namespace tcakit {

// Real targets form at most so many groups.
constexpr Index most_groups = 20;

// Clusters of real targets that stand for so many rows, each with rows enough for a mean.
Clusters cluster_targets(const Context& context, const Mat& values, Span<double> weights,
                         double rows, std::uint64_t seed);

// `dots` has the dot products of some groups' means, and then of other means. For each of the
// others, gives a row with the shares of the mixture of the groups that is nearest to it.
Mat nearest_shares(const Context& context, const Mat& dots, Index groups);

}  // namespace tcakit
