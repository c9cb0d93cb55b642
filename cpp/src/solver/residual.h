#pragma once

// With z = K w, the residual B w − θ A w is Kᵀ y − θμ w, where y = (T_B − θ T_A) z sums the terms
// that act on z. The residual has no part in the basis, so it is what Kᵀ y has outside it. Once y
// is in the basis, P gives K y: the pass that grows the basis by y also checks the pairs it came
// from.

#include "solver/basis.h"

namespace tcakit {

// The y of each pair, scaled so that the length of its residual is the relative residual.
Mat residual_preimages(const Context& context, const Basis& basis, const Objective& objective,
                       const RitzPairs& ritz, double tol);

}  // namespace tcakit
