#include "solver/refinement.h"

#include <algorithm>

#include "linalg/multiply.h"
#include "solver/orthogonal.h"
#include "solver/restart.h"

namespace tcakit {
namespace {

// Directions that move a residual by less than this share of the goal are not pursued.
constexpr double negligible = 0.1;
// Past the tolerance, a step must cut the residual to this share for another to follow, and so many
// passes must be left.
constexpr double worthwhile_gain = 0.9;
constexpr Index passes_per_step = 3;
// A residual this near the tolerance will get there before a factorisation of K could pay.
constexpr double nearly_there = 1e4;

}  // namespace

std::optional<Solution> Refinement::run(Trial trial) {
  Basis& basis = search_.basis;
  const double tol = search_.request.tol;
  Mat previous;  // the last step's components, which a restart keeps
  double previous_residual = HUGE_VAL;
  for (;;) {
    if (trial.ritz.count() == 0) return search_.solution_of(trial.ritz, 0);
    if (basis.room() < 2 * search_.request.count) trial = restart(search_, trial, previous);
    previous = trial.ritz.coefficients;
    if (!search_.may_pass(0)) return search_.solution_of(trial.ritz, HUGE_VAL);

    const Index checked = basis.size();
    Mat residuals = extend_and_measure(trial);
    const double residual = column_norms(residuals).maxCoeff();
    const bool gaining =
        residual < worthwhile_gain * previous_residual && search_.may_pass(passes_per_step);
    if (residual <= (gaining ? trial.goal : tol) || !search_.may_pass()) {
      return search_.solution_of(trial.ritz, residual);
    }
    previous_residual = residual;

    precondition_if_slow(residual);
    search_.extend(corrections(std::move(residuals), checked, trial.goal));
    search_.log.preconditioned_steps += preconditioner_ ? 1 : 0;
    if (basis.size() == checked) return search_.solution_of(trial.ritz, residual);
    if (should_go_direct()) return std::nullopt;
    trial = search_.trial_of(search_.settle());
  }
}

Mat Refinement::extend_and_measure(Trial& trial) {
  // For the primal kernel, lifting y has already multiplied it by Kᵀ.
  if (!search_.kernel.symmetric()) return std::move(trial.outside);
  const Context& context = search_.context;
  const Basis& basis = search_.basis;
  const ConstMatRef checked = basis.vectors();
  const Mat directions = leading_directions(context, checked, trial.outside,
                                            negligible * trial.goal / tail_, search_.request.count);
  search_.extend(directions);
  append_rows(trial.inside, product(context, directions.transpose(), trial.outside));
  trial.outside = Mat();
  Mat residuals = basis.embed(trial.inside);
  scale_rows(context, residuals, basis.roots());
  project_out(context, checked, residuals);
  return residuals;
}

Mat Refinement::corrections(Mat residuals, Index checked, double goal) const {
  const Context& context = search_.context;
  const ConstMatRef known = search_.basis.vectors();
  if (!preconditioner_) {
    project_out(context, known.rightCols(known.cols() - checked), residuals);
    return leading_directions(context, known, residuals, negligible * goal, search_.request.count);
  }
  // Preconditioning loses the residuals' sizes, so those well within the goal are left out first.
  scale_columns(residuals, (column_norms(residuals).array() > goal / 2).cast<double>());
  preconditioner_->apply(context, residuals);
  return new_directions(context, known, std::move(residuals), search_.request.count);
}

void Refinement::precondition_if_slow(double residual) {
  const Index rows = search_.kernel.rows();
  // The factorisation takes n³/3 operations and a vector 2n², and any solve takes ten a component.
  const bool slow = search_.multiplied() > std::max(rows / 8, 10 * search_.request.count) &&
                    residual > nearly_there * search_.request.tol;
  if (tried_preconditioner_ || !slow || search_.objective.roughness() == nullptr ||
      !search_.kernel.symmetric() || Preconditioner::bytes(rows) > search_.settings.spare_bytes) {
    return;
  }
  tried_preconditioner_ = true;
  preconditioner_ =
      Preconditioner::factor(search_.context, search_.kernel, search_.basis, search_.objective);
}

// By now, multiplying K by the identity would have been the lesser work.
bool Refinement::should_go_direct() const {
  return search_.multiplied() > 2 * search_.kernel.cols() &&
         search_.settings.direct_bytes <= search_.settings.spare_bytes;
}

}  // namespace tcakit
