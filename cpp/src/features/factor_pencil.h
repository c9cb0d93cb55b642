#pragma once

// The reduced problem from factors of A and B, which are never formed. It follows the tangent
// algorithm (Drmač, SIAM Journal on Numerical Analysis 35, 1998): each step errs little beside each
// column, so θ may span any range.

#include "base/context.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {

// B = gainᵀ gain − lossᵀ loss, and A = costᵀ cost + ridge · I.
struct FactorPencil {
  Mat gain, loss, cost;
  double ridge;
};

// The pairs of B c = θ A c with the largest positive θ, scaled so that cᵀAc = 1.
EigenPairs solve_factors(const Context& context, const FactorPencil& pencil, Index count);

}  // namespace tcakit
