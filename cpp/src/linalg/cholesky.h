#pragma once

#include <vector>

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// Overwrites a's lower triangle with L, where a = L Lᵀ. False if a is not positive definite.
bool cholesky(const Context& context, MatRef a);

// b ← L⁻¹ b, and b ← L⁻ᵀ b. Only the lower triangle is read.
void solve_lower(const Context& context, const ConstMatRef& lower, MatRef b);
void solve_lower_transposed(const Context& context, const ConstMatRef& lower, MatRef b);

// a ← L⁻¹ a L⁻ᵀ for a symmetric a.
void whiten(const Context& context, const ConstMatRef& lower, Mat& a);

// a ≈ factorᵀ factor, for a positive semidefinite a. The factor's rows fall in size.
struct PivotedCholesky {
  Mat factor;
  std::vector<Index> pivots;
  Vec left;  // what the earlier pivots leave of each diagonal entry

  // L, where L Lᵀ is a's rows and columns at the pivots.
  Mat lower() const { return factor(all, pivots).transpose(); }
};

// Column j is no pivot once what is left of its diagonal is at most floors(j).
PivotedCholesky pivoted_cholesky(const Context& context, Mat a, const Vec& floors,
                                 Index most_pivots = std::numeric_limits<Index>::max());

}  // namespace tcakit
