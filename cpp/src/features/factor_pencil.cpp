#include "features/factor_pencil.h"

#include <cmath>

#include "linalg/cholesky.h"
#include "linalg/jacobi.h"
#include "linalg/multiply.h"
#include "linalg/pivoted_qr.h"

namespace tcakit {

EigenPairs solve_factors(const Context& context, const FactorPencil& pencil, Index count) {
  const Index size = pencil.cost.cols();
  Mat cost = pencil.cost;
  append_rows(cost, std::sqrt(pencil.ridge) * Mat::Identity(size, size));
  const PivotedQr factored(context, std::move(cost));
  const Mat lower = factored.r().transpose();

  // With A = L Lᵀ, the problem becomes that of L⁻¹ B L⁻ᵀ, whose factors are L⁻¹ times B's.
  const auto whitened = [&](const Mat& factor) {
    Mat columns = factor(all, factored.order()).transpose();
    if (columns.size() > 0) solve_lower(context, lower, columns);
    return columns;
  };
  EigenPairs pairs =
      jacobi_eigenpairs(context, whitened(pencil.gain), whitened(pencil.loss), count);
  if (pairs.values.size() == 0) return pairs;
  solve_lower_transposed(context, lower, pairs.vectors);
  Mat vectors(size, pairs.vectors.cols());
  vectors(factored.order(), all) = pairs.vectors;
  pairs.vectors = std::move(vectors);
  return pairs;
}

}  // namespace tcakit
