#pragma once

#include <vector>

#include "kernel/feature_map.h"
#include "solver/objective.h"

namespace tcakit {

// Sums over rows of their features Φ. They add up across chunks and machines.
struct FeatureSums {
  FeatureSums(Index width, const Objective& objective);

  Mat squares;    // ΦᵀΦ; the lower triangle only
  Mat roughness;  // Φᵀ𝓛Φ; the lower triangle only
  Mat group_sums;
  Vec group_sizes;
  Mat label_sums;
  Vec label_totals;
  Vec trace;  // one number: Σ k(x, x)

  std::vector<double> flatten() const;
  void assign(Span<double> flat);

  // Of Φ + shift.
  Moments moments(const RowVec& shift) const;
};

enum class Sweep : std::uint8_t { everything, groups_only };

// One pass over the rows, a block at a time.
FeatureSums sum_features(const Context& context, const FeatureMap& map, const Rows& rows,
                         const Objective& objective, Sweep sweep);

// The peak memory of summing and then solving with so many features.
double feature_bytes(Index width, bool has_graph);

}  // namespace tcakit
