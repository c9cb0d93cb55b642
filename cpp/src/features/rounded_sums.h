#pragma once

// A large sweep takes the kernel with the landmarks, and its products, in single precision. Sums
// across blocks of rows stay in double precision, so the errors of the blocks average out.

#include "features/feature_sums.h"

namespace tcakit {

// Sets the map up for such a sweep, if that saves time and is likely to leave the components within
// the tolerance.
void round_if_it_pays(const Context& context, FeatureMap& map, const Rows& rows);

// As sum_features, for a map that is set up for it.
FeatureSums sum_rounded_features(const Context& context, const FeatureMap& map, const Rows& rows,
                                 Span<double> weights, const Sweep& sweep);

}  // namespace tcakit
