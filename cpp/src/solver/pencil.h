#pragma once

#include "solver/objective.h"

namespace tcakit {

// Solutions of the reduced problem B c = θ A c, largest θ first.
struct RitzPairs {
  Vec values;
  Mat coefficients;  // columns of length 1
  Vec energies;      // cᵀ B c
  Mat shifts;  // EᵀP c, accurate even where it is far below the rounding error of that product
  // ‖B c − θ A c‖ in the norm of A⁻¹, over θ ‖c‖ in the norm of A; the largest of them.
  double residual = 0;
  // How far the worst pair magnifies rounding errors in the moments.
  double amplification = 1;
  // The relative drop from the last θ to the second one after it.
  double gap = 1;

  Index count() const { return values.size(); }
};

struct PencilRequest {
  Index count;
  // The squared rounding error in each column of P. Pairs made only of that are left out.
  Vec noise;
  double tol;
};

RitzPairs solve_pencil(const Context& context, const Moments& moments, const Objective& objective,
                       const PencilRequest& request);

// A residual is not asked to be below the rounding error of its terms. This share of their size
// joins the denominator, which puts that error just under the tolerance.
inline double rounding_allowance(double tol) { return 64 * epsilon / tol; }

}  // namespace tcakit
