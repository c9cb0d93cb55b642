#pragma once

// A large sweep takes the kernel with the landmarks, and its products, in single precision. Sums
// across blocks of rows stay in double precision, so the errors of the blocks average out.

#include "features/feature_sums.h"

namespace tcakit {

// Whether such a sweep saves time, and is likely to leave the components within the tolerance.
bool pays_to_round(const Context& context, const FeatureMap& map, const Rows& rows);

// As sum_features, for a map whose landmarks have been rounded.
FeatureSums sum_rounded_features(const Context& context, const FeatureMap& map, const Rows& rows,
                                 Span<double> weights, const Sweep& sweep);

}  // namespace tcakit
