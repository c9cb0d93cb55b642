#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// The π ≥ 0 with Σπ = 1 that minimises ‖Σ πᵢ pᵢ‖, given the dot products of the points pᵢ. For the
// mixture of class means that is nearest to a target's mean, take that mean off each of them.
Vec nearest_mixture(const Context& context, const Mat& products);

}  // namespace tcakit
