#include "solver/residual.h"

#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// No iteration can bring K y nearer than this share of ‖K‖ ‖y‖. What that costs a component is
// counted in its rounding error, not in its residual.
constexpr double product_rounding = 32 * epsilon;

}  // namespace

Mat residual_preimages(const Context& context, const Basis& basis, const Objective& objective,
                       const RitzPairs& ritz, double tol) {
  const Moments& moments = basis.moments();
  const Mat centred = product(context, basis.centred_images(), ritz.coefficients);
  const Mat none;
  Mat y = Mat::Zero(centred.rows(), centred.cols());
  for (const WeightedTerm& part : objective.terms()) {
    const auto thin = ritz.thin.find(part.term);
    const RowVec factors = part.in_b - part.in_a * ritz.values.array();
    part.term->add_product(context,
                           {centred, thin == ritz.thin.end() ? none : thin->second, moments.count},
                           factors, y);
  }

  // A ⪰ μI bounds the A⁻¹ norm of r by ‖r‖ / √μ, and θ ‖w‖ in the norm of A is √(θ wᵀBw).
  const RowVec sizes = (objective.ridge() * ritz.values.cwiseProduct(ritz.energies)).cwiseSqrt();
  const double mean_weight = moments.count / real(y.rows());
  const RowVec floors =
      product_rounding * std::sqrt(moments.scatter.trace() / mean_weight) * column_norms(y);
  const RowVec scales = (sizes + floors / tol).cwiseInverse();
  parallel_blocks(context, y.rows(), rows_per_task(y.cols()), [&](Index first, Index rows, int) {
    scale_columns(y.middleRows(first, rows), scales);
  });
  return y;
}

}  // namespace tcakit
