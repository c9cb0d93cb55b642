#include "solver/search.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

// No iteration can bring K y nearer than this share of ‖K‖ ‖y‖. What that costs a component is
// counted in its rounding error, not in its residual.
constexpr double product_rounding = 32 * epsilon;

// The reduced solve may add this share of the tolerance before the basis is rotated.
constexpr double harmless_rounding = 1e-3;
// Each rotation resolves another seven orders of magnitude among P's columns.
constexpr int most_rotations = 2;

// A vector's error is up to a tenth of its residual over the relative gap to the next eigenvalues.
// So under a gap of 1%, the goal falls with the gap, to a thousandth of the tolerance at the least.
double goal_for(double tol, double gap) { return tol * std::clamp(gap / 0.01, 1e-3, 1.0); }

}  // namespace

// About four vectors for each component, after five passes that every solve takes.
double usual_passes(Index count, Index width) { return 5 + 4 * real(count) / real(width); }

// A restart keeps four vectors for each component, and a step adds two. A graph term converges only
// if the basis can also hold the directions in which K is large.
Index least_capacity(Index count, Index width, const Demand& demand) {
  return 6 * count + width + (demand.rough ? 200 : 48) + demand.losses;
}

Index ample_capacity(Index count, Index width, const Demand& demand, Slack slack) {
  return 6 * count + 6 * width + static_cast<Index>(slack) + demand.losses;
}

// V and P, the blocks that a step has in hand, and the copies of the reduced problem.
double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity) {
  const Index blocks = capacity == cols ? 2 * capacity + 2 * count : 7 * std::max(count + 2, width);
  return 8 * (real(rows + cols) * real(capacity + 15) + real(std::max(rows, cols)) * real(blocks) +
              11 * real(capacity) * real(capacity));
}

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
  parallel_rows(context, y.rows(), y.cols(), [&](Index i) { y.row(i).array() *= scales.array(); });
  return y;
}

Search::Search(const Context& context, Operator& kernel, Basis& basis, const Objective& objective,
               const Request& request, const SubspaceSettings& settings, SolverLog& log)
    : context(context),
      kernel(kernel),
      basis(basis),
      objective(objective),
      request(request),
      settings(settings),
      log(log) {
  basis.follow(objective);
}

void Search::extend(const Mat& directions) {
  take_pass(directions.cols(), [&] { basis.extend(directions); });
}

void Search::refine(const Mat& coordinates, const Mat& mix) {
  take_pass(coordinates.cols(), [&] { basis.refine(coordinates, mix); });
  ++log.refinements;
}

void Search::take_pass(Index width, const std::function<void()>& pass) {
  if (width == 0) return;
  // Progress nears 1 without reaching it, as the number of passes is not known.
  const double usual = width == kernel.cols() ? 1 : usual_passes(settings.count, settings.width);
  const auto share = [usual](Index passes) { return std::tanh(1.3 * real(passes) / usual); };
  context.cover(share(passes_), share(passes_ + 1));
  pass();
  context.advance(1);
  ++passes_;
  ++log.passes;
  multiplied_ += width;
}

RitzPairs Search::rayleigh_ritz() {
  const Index expected = std::min(request.count, objective.sure_components(basis.size() - 1));
  for (int rotations = 0;; ++rotations) {
    RitzPairs ritz =
        solve_pencil(context, basis.moments(), objective, request.count, basis.data_noise());
    ritz.uncertainty = basis.uncertainty();
    const bool spoilt =
        ritz.cut_short || (ritz.rounding.array() > harmless_rounding * request.tol).any();
    // Either of these may be the work of columns that are only noise, which rotation clears.
    const Rounding rounding = rounding_of(context, basis.moments(), objective, ritz);
    const bool noisy = ritz.count() < expected ||
                       ((rounding.total - rounding.faintness).array() > request.tol / 2).any();
    const bool cleared = rotations > 0 && ritz.uncertainty.least_column > 0;
    if (rotations == most_rotations || !(spoilt || (noisy && !cleared))) return ritz;
    basis.rotate_to_principal_axes();
  }
}

RitzIterate Search::with_residuals(RitzPairs ritz) const {
  Mat outside = basis.lift(residual_preimages(context, basis, objective, ritz, request.tol));
  Mat inside = project_out(context, basis.vectors(), outside);
  const double goal = goal_for(request.tol, ritz.gap);
  return {std::move(ritz), std::move(inside), std::move(outside), goal};
}

Solution Search::solution_of(const RitzPairs& ritz, double residual) const {
  // The basis may have grown since the pairs were found.
  RitzPairs padded = ritz;
  padded.coefficients.conservativeResizeLike(Mat::Zero(basis.size(), ritz.count()));
  return {ritz.values,
          ritz.energies,
          basis.components(padded.coefficients),
          basis.embed(padded.coefficients),
          residual,
          rounding_of(context, basis.moments(), objective, padded),
          !ritz.cut_short};
}

}  // namespace tcakit
