#pragma once

// The careful way to solve from the sums of a row's own features. It keeps every term as a factor,
// so it is right however the features' scales differ. It measures its own error, by solving again
// with each factor moved by about its rounding.

#include "features/spread.h"

namespace tcakit {

FeatureSolution solve_by_factors(const Context& context, const FeatureMap& map, const Moments& sums,
                                 const Spread& spread, const Objective& objective, Index count);

// Its memory, for a map of this width on rows of so many features.
double factor_solver_bytes(Index width, Index cols);

}  // namespace tcakit
