#include "solver/refinement.h"

#include <algorithm>

#include "linalg/multiply.h"
#include "solver/orthogonal.h"
#include "solver/polish.h"
#include "solver/restart.h"

namespace tcakit {
namespace {

// Directions that move a residual by less than this share of the goal are not pursued.
constexpr double negligible = 0.1;
// A part of the residual that is under this share of the goal is bounded, not measured by a pass.
constexpr double boundable = 0.3;
// Past the tolerance, a step must cut the residual to this share for another to follow, and so many
// passes must be left.
constexpr double worthwhile_gain = 0.9;
constexpr Index passes_per_step = 3;
// Under this residual the components move so little that polishing them once will do.
constexpr double settled_residual = 1e-3;
// Drafts may leave this share of the tolerance, by their bound.
constexpr double draft_share = 0.25;

// Drafts cannot resolve the problem if they leave more after so many polishes, or if their error is
// this large to begin with. Where a low rank makes them, it errs less than its bound, and a polish
// costs less.
struct Patience {
  int polishes;
  double first_error;
  double last_share;  // of the tolerance, which a check or a polish may have left
};

Patience patience_with(const Operator& kernel) {
  return kernel.precision().left_out > 0 ? Patience{8, 0.5, draft_share} : Patience{3, 1e-2, 0.85};
}

}  // namespace

std::optional<Solution> Refinement::run(Trial trial) {
  Basis& basis = search_.basis;
  const double tol = search_.request.tol;
  Mat previous;  // the last step's components, which a restart keeps
  double previous_residual = HUGE_VAL;
  if ((draft_errors(search_, trial).array() > patience_with(search_.kernel).first_error).any()) {
    return solution_of(trial, HUGE_VAL);
  }
  for (;;) {
    if (trial.ritz.count() > 0 && basis.drafted() && polishes_ == 0 &&
        column_norms(trial.outside).maxCoeff() * tail_ < settled_residual) {
      polish_if_needed(trial);
    }
    if (trial.ritz.count() == 0) return solution_of(trial, 0);
    if (basis.room() < 2 * search_.request.count) trial = restart(search_, trial, previous);
    previous = trial.ritz.coefficients;
    if (!search_.may_pass(0)) return solution_of(trial, HUGE_VAL);

    const Index checked = basis.size();
    const double outside = column_norms(trial.outside).maxCoeff() * tail_;
    const bool bounded = search_.kernel.symmetric() && outside <= boundable * trial.goal;
    Mat residuals = measure(trial, !bounded);
    const double residual = column_norms(residuals).maxCoeff() + (bounded ? outside : 0);
    const bool gaining =
        residual < worthwhile_gain * previous_residual && search_.may_pass(passes_per_step);
    if (residual <= (gaining ? trial.goal : tol) || !search_.may_pass()) {
      if (polish_if_needed(trial)) continue;
      return solution_of(trial, residual);
    }
    previous_residual = residual;

    project_out(search_.context, basis.vectors().rightCols(basis.size() - checked), residuals);
    search_.extend(leading_directions(search_.context, basis.vectors(),
                                      std::exchange(residuals, {}), negligible * trial.goal,
                                      search_.request.count));
    if (basis.size() == checked) return solution_of(trial, residual);
    if (should_go_direct()) return std::nullopt;
    trial = search_.trial_of(search_.settle());
  }
}

bool Refinement::polish_if_needed(Trial& trial) {
  const Patience patience = patience_with(search_.kernel);
  const double allowed = (polishes_ > 0 ? patience.last_share : draft_share) * search_.request.tol;
  if (polishes_ == patience.polishes || !search_.may_pass() ||
      draft_errors(search_, trial).maxCoeff() <= allowed) {
    return false;
  }
  ++polishes_;
  trial.outside = Mat();
  polish(search_, trial);
  trial = search_.trial_of(search_.settle());
  return true;
}

Solution Refinement::solution_of(const Trial& trial, double residual) const {
  Solution solution = search_.solution_of(trial.ritz, residual);
  solution.rounding.total += draft_errors(search_, trial);
  return solution;
}

Mat Refinement::measure(Trial& trial, bool extend) {
  // For the primal kernel, lifting y has already multiplied it by Kᵀ.
  if (!search_.kernel.symmetric()) return std::move(trial.outside);
  const Context& context = search_.context;
  const Basis& basis = search_.basis;
  const ConstMatRef checked = basis.vectors();
  if (extend) {
    const Mat directions = leading_directions(
        context, checked, trial.outside, negligible * trial.goal / tail_, search_.request.count);
    search_.extend(directions);
    append_rows(trial.inside, product(context, directions.transpose(), trial.outside));
  }
  trial.outside = Mat();
  Mat residuals = basis.embed(trial.inside);
  scale_rows(context, residuals, basis.roots());
  project_out(context, checked, residuals);
  return residuals;
}

// By now, multiplying K by the identity would have been the lesser work.
bool Refinement::should_go_direct() const {
  return search_.multiplied() > 2 * search_.kernel.cols() &&
         search_.settings.direct_bytes <= search_.settings.spare_bytes;
}

}  // namespace tcakit
