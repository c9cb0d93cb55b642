#include "solver/search.h"

#include <algorithm>
#include <cmath>

#include "solver/orthogonal.h"
#include "solver/residual.h"

namespace tcakit {
namespace {

// The reduced solve may add this share of the tolerance before the basis is sharpened.
constexpr double harmless_rounding = 1e-3;
// Each sharpening resolves another seven orders of magnitude among P's columns.
constexpr int most_sharpenings = 2;

// A vector's error is up to a tenth of its residual over the relative gap to the next eigenvalues.
// So under a gap of 1%, the goal falls with the gap, to a thousandth of the tolerance at the least.
double goal_for(double tol, double gap) { return tol * std::clamp(gap / 0.01, 1e-3, 1.0); }

}  // namespace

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

void Search::polish(const Mat& coordinates, const Mat& mix) {
  take_pass(coordinates.cols(), [&] { basis.polish(coordinates, mix); });
  ++log.polishes;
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

RitzPairs Search::settle() {
  const Index expected = std::min(request.count, objective.sure_components(basis.size() - 1));
  for (int sharpenings = 0;; ++sharpenings) {
    RitzPairs ritz =
        solve_pencil(context, basis.moments(), objective, request.count, basis.data_noise());
    ritz.uncertainty = basis.uncertainty();
    const bool spoilt =
        ritz.cut_short || (ritz.rounding.array() > harmless_rounding * request.tol).any();
    // Either of these may be the work of columns that are only noise, which sharpening clears.
    const Rounding rounding = rounding_of(context, basis.moments(), objective, ritz);
    const bool noisy = ritz.count() < expected ||
                       ((rounding.total - rounding.faintness).array() > request.tol / 2).any();
    const bool cleared = sharpenings > 0 && ritz.uncertainty.least_column > 0;
    if (sharpenings == most_sharpenings || !(spoilt || (noisy && !cleared))) return ritz;
    basis.sharpen();
  }
}

Trial Search::trial_of(RitzPairs ritz) const {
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
