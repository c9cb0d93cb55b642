
#include "linalg/symmetric_eigen.h"
#include "solver/search.h"

namespace tcakit {
namespace {

// The share of the capacity that is kept. The rest is room for several steps.
constexpr double kept_share = 0.6;

// A rotation onto at most `size` directions: those of the blocks of coordinates, in order, then
// those in which K is largest. A block may be shorter than the basis, if that has grown since.
Mat restart_rotation(const Context& context, const Basis& basis,
                     std::initializer_list<const Mat*> blocks, Index size) {
  size = std::min(size, basis.size());
  Mat rotation(basis.size(), size);
  Index used = 0;
  const auto keep = [&](const Mat& block) {
    Mat padded = Mat::Zero(basis.size(), block.cols());
    padded.topRows(block.rows()) = block;
    const Mat directions = new_directions(context, rotation.leftCols(used), padded, size - used);
    rotation.middleCols(used, directions.cols()) = directions;
    used += directions.cols();
  };
  for (const Mat* block : blocks) keep(*block);

  // Qᵀ S Q for the projector Q = I − R Rᵀ: what the kept directions leave of the scatter.
  Mat rest = basis.moments().scatter;
  project_out(context, rotation.leftCols(used), rest);
  rest.transposeInPlace();
  project_out(context, rotation.leftCols(used), rest);
  keep(largest_eigenpairs(context, rest, size - used).vectors);
  return rotation.leftCols(used);
}

// Shrinks the basis, and gives the iterate again in the new one. It keeps the components, their y,
// the `previous` components, and then the directions in which K is largest. Without those last,
// each later residual would have to cancel them.
RitzIterate restart(Search& search, const RitzIterate& current, const Mat& previous) {
  const Context& context = search.context;
  Basis& basis = search.basis;
  const Index count = search.request.count;
  // Under a graph the pairs next in line lie close to the wanted ones, and would slow them down.
  Mat runners_up;
  if (search.objective.roughness() != nullptr) {
    runners_up =
        solve_pencil(context, basis.moments(), search.objective, 2 * count, basis.data_noise())
            .coefficients;
  }
  const Index capacity = search.settings.capacity;
  const Index size =
      std::min<Index>(capacity - 2 * count, std::lround(kept_share * real(capacity)));
  RitzPairs ritz = current.ritz;
  const Mat rotation = restart_rotation(
      context, basis, {&ritz.coefficients, &current.inside, &previous, &runners_up}, size);
  basis.rotate(rotation);
  ritz.coefficients = product(context, rotation.transpose(), ritz.coefficients);
  ++search.log.restarts;
  return search.with_residuals(std::move(ritz));
}

// Directions that move a residual by less than this share of the goal are not pursued.
constexpr double negligible = 0.1;
// A part of the residual that is under this share of the goal is bounded, not measured by a pass.
constexpr double boundable = 0.3;
// Past the tolerance, a step must cut the residual to this share for another to follow, and so many
// passes must be left.
constexpr double worthwhile_gain = 0.9;
constexpr Index passes_per_step = 3;
// Under this residual the components move so little that refining them once will do.
constexpr double small_residual = 1e-3;
// Inexact passes may leave this share of the tolerance, by their bound.
constexpr double inexact_share = 0.25;

// Inexact passes cannot resolve the problem if they leave more after so many refinements, or if
// their error is this large to begin with. Where a low rank makes them, it errs less than its
// bound, and a refinement costs less.
struct Patience {
  int refinements;
  double first_error;
  double last_share;  // of the tolerance, which a check or a refinement may have left
};

Patience patience_with(const Operator& kernel) {
  return kernel.precision().left_out > 0 ? Patience{8, 0.5, inexact_share}
                                         : Patience{3, 1e-2, 0.85};
}

// The second phase. It measures the residuals, grows the basis by them, and restarts when the basis
// is full. Residuals span less than a Krylov block, so no Krylov step can follow this phase.
class Davidson {
 public:
  Davidson(Search& search, double tail) : search_(search), tail_(tail) {}

  std::optional<Solution> run(RitzIterate current) {
    Basis& basis = search_.basis;
    const double tol = search_.request.tol;
    Mat previous;  // the last step's components, which a restart keeps
    double previous_residual = HUGE_VAL;
    if ((inexact_errors(search_, current).array() > patience_with(search_.kernel).first_error)
            .any()) {
      return solution_of(current, HUGE_VAL);
    }
    for (;;) {
      if (current.ritz.count() > 0 && basis.inexact() && refinements_ == 0 &&
          column_norms(current.outside).maxCoeff() * tail_ < small_residual) {
        refine_if_needed(current);
      }
      if (current.ritz.count() == 0) return solution_of(current, 0);
      if (basis.room() < 2 * search_.request.count) current = restart(search_, current, previous);
      previous = current.ritz.coefficients;
      if (!search_.may_pass(0)) return solution_of(current, HUGE_VAL);

      const Index checked = basis.size();
      const double outside = column_norms(current.outside).maxCoeff() * tail_;
      const bool bounded = search_.kernel.symmetric() && outside <= boundable * current.goal;
      Mat residuals = measure(current, !bounded);
      const double residual = column_norms(residuals).maxCoeff() + (bounded ? outside : 0);
      const bool gaining =
          residual < worthwhile_gain * previous_residual && search_.may_pass(passes_per_step);
      if (residual <= (gaining ? current.goal : tol) || !search_.may_pass()) {
        if (refine_if_needed(current)) continue;
        return solution_of(current, residual);
      }
      previous_residual = residual;

      project_out(search_.context, basis.vectors().rightCols(basis.size() - checked), residuals);
      search_.extend(leading_directions(search_.context, basis.vectors(),
                                        std::exchange(residuals, {}), negligible * current.goal,
                                        search_.request.count));
      if (basis.size() == checked) return solution_of(current, residual);
      if (should_go_direct()) return std::nullopt;
      current = search_.with_residuals(search_.rayleigh_ritz());
    }
  }

 private:
  // Grows the basis by the iterate's y, which gives the residuals. They are orthogonal to the old
  // basis. With `extend` false, they lack what K makes of the y's part outside the basis.
  Mat measure(RitzIterate& current, bool extend) {
    // For the primal kernel, lifting y has already multiplied it by Kᵀ.
    if (!search_.kernel.symmetric()) return std::move(current.outside);
    const Context& context = search_.context;
    const Basis& basis = search_.basis;
    const ConstMatRef checked = basis.vectors();
    if (extend) {
      const Mat directions =
          leading_directions(context, checked, current.outside, negligible * current.goal / tail_,
                             search_.request.count);
      search_.extend(directions);
      append_rows(current.inside, product(context, directions.transpose(), current.outside));
    }
    current.outside = Mat();
    Mat residuals = basis.embed(current.inside);
    scale_rows(context, residuals, basis.roots());
    project_out(context, checked, residuals);
    return residuals;
  }

  // Refines the basis and renews the iterate, if inexact passes have left too much error in it.
  bool refine_if_needed(RitzIterate& current) {
    const Patience patience = patience_with(search_.kernel);
    const double allowed =
        (refinements_ > 0 ? patience.last_share : inexact_share) * search_.request.tol;
    if (refinements_ == patience.refinements || !search_.may_pass() ||
        inexact_errors(search_, current).maxCoeff() <= allowed) {
      return false;
    }
    ++refinements_;
    current.outside = Mat();
    refine(search_, current);
    current = search_.with_residuals(search_.rayleigh_ritz());
    return true;
  }

  Solution solution_of(const RitzIterate& current, double residual) const {
    Solution solution = search_.solution_of(current.ritz, residual);
    solution.rounding.total += inexact_errors(search_, current);
    return solution;
  }

  // By now, multiplying K by the identity would have been the lesser work.
  bool should_go_direct() const {
    return search_.multiplied() > 2 * search_.kernel.cols() &&
           search_.settings.direct_bytes <= search_.settings.spare_bytes;
  }

  Search& search_;
  double tail_;
  int refinements_ = 0;
};

}  // namespace

std::optional<Solution> davidson(Search& search, double tail, RitzIterate current) {
  return Davidson(search, tail).run(std::move(current));
}

}  // namespace tcakit
