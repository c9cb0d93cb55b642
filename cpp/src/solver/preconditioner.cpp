#include "solver/preconditioner.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"

namespace tcakit {

std::optional<Preconditioner> Preconditioner::factor(const Context& context, Operator& kernel,
                                                     const Objective& objective, double norm) {
  const SparseMatrix& laplacian = objective.laplacian;
  Vec degrees(kernel.rows());
  for (Index i = 0; i < degrees.size(); ++i) {
    degrees(i) = *std::max_element(laplacian.values.begin() + laplacian.offsets[i],
                                   laplacian.values.begin() + laplacian.offsets[i + 1]);
  }
  const double weight = objective.graph_weight * degrees.mean();
  if (!(weight > 0)) return std::nullopt;

  Preconditioner result(kernel.rows());
  result.inverse_degrees_ = (degrees.array() / degrees.mean() + 0.01).inverse();
  MatMap lower = result.lower();
  kernel.write_lower(context, lower);
  lower.diagonal().array() +=
      std::max({std::sqrt(objective.mu / weight), 1e-9 * norm, 4 * kernel.precision() * norm});
  if (!cholesky(context, lower)) return std::nullopt;
  return result;
}

void Preconditioner::apply(const Context& context, MatRef block) const {
  for (int side = 0; side < 2; ++side) {
    if (side == 1) block = inverse_degrees_.asDiagonal() * block;
    solve_lower(context, lower(), block);
    solve_lower_transposed(context, lower(), block);
  }
}

}  // namespace tcakit
