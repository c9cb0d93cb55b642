#include "solver/preconditioner.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"

namespace tcakit {

std::optional<Preconditioner> Preconditioner::factor(const Context& context, Operator& kernel,
                                                     const Basis& basis,
                                                     const Objective& objective) {
  const Vec degrees = objective.roughness()->term->diagonal();
  const double weight = objective.roughness()->in_a * degrees.mean();
  if (!(weight > 0)) return std::nullopt;

  Preconditioner result(kernel.rows());
  // A row with no neighbour counts as having this share of the mean degree.
  constexpr double least_degree = 0.01;
  result.inverse_degrees_ = (degrees.array() / degrees.mean() + least_degree).inverse();
  MatMap lower = result.lower();
  kernel.write_lower(context, lower);
  const Span<double> roots = basis.roots();
  for (Index i = 0; i < roots.size; ++i) {
    lower.row(i).head(i + 1).array() *=
        roots[i] * Eigen::Map<const RowVec>(roots.data, i + 1).array();
  }
  // δ must also outweigh the rounding in K and in its factorisation.
  const double least_shift = std::max(1e-9, 4 * kernel.precision().data) * basis.norm();
  lower.diagonal().array() += std::max(std::sqrt(objective.ridge() / weight), least_shift);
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
