#include "solver/residual.h"

#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "solver/orthogonal.h"

namespace tcakit {

Mat scaled_sources(const Context& context, const Basis& basis, const Objective& objective,
                   const RitzPairs& ritz, double tol) {
  const Moments& moments = basis.moments();
  const Mat& c = ritz.coefficients;

  Mat y = product(context, basis.centred_images(), c);

  Mat differences(objective.has_graph() ? y.rows() : 0, y.cols());
  if (objective.has_graph()) multiply(context, objective.laplacian, y, differences);
  if (objective.label_weight > 0) {
    const Mat labelled = objective.label_weight * product(context, moments.label_sums, c);
    const RowVec totals = objective.labels.column_totals();
    const RowVec mean = product(context, totals, labelled) / moments.count;
    y = ((1 - objective.label_weight) * y).rowwise() - mean;
    objective.labels.add_product_to(context, labelled, y);
  }
  if (objective.has_graph()) y -= differences * (objective.graph_weight * ritz.values).asDiagonal();
  const Mat shifts = ritz.shifts * ritz.values.asDiagonal();
  objective.groups.add_product_to(context,
                                  -product(context, objective.contrast.transpose(), shifts), y);

  // A ⪰ μI bounds the A⁻¹ norm of r by ‖r‖ / √μ, and θ ‖w‖ in the norm of A is √(θ wᵀBw).
  const RowVec sizes = (objective.mu * ritz.values.cwiseProduct(ritz.energies)).cwiseSqrt();
  const RowVec scales =
      (sizes + rounding_allowance(tol) * std::sqrt(moments.scatter.trace()) * column_norms(y))
          .cwiseInverse();
  parallel_blocks(context, y.rows(), rows_per_task(y.cols()), [&](Index first, Index rows, int) {
    for (Index i = first; i < first + rows; ++i) y.row(i).array() *= scales.array();
  });
  return y;
}

}  // namespace tcakit
