#include "solver/subspace.h"

#include <algorithm>
#include <cmath>

#include "linalg/multiply.h"
#include "solver/orthogonal.h"
#include "solver/residual.h"
#include "solver/restart.h"

namespace tcakit {
namespace {

constexpr Index fewest_randoms = 6;
// Directions that move a residual by less than this share of the goal are not pursued.
constexpr double negligible = 0.1;

// A vector's error is up to a tenth of its residual over the gap, so a flat spectrum needs more
// than the tolerance.
double goal_for(double tol, double gap) { return tol * std::clamp(gap / 0.01, 1e-3, 1.0); }

Mat dense_factor(const Context& context, const RowFactor& factor, const Mat& mix, Index rows) {
  Mat values = Mat::Zero(rows, mix.cols());
  factor.add_product_to(context, mix, values);
  return values;
}

// A Krylov space holds no more copies of a repeated eigenvalue than it had random starts. Copies
// of the last value do not matter, as they would be cut anyway.
bool may_miss_copies(const Vec& values, Index count, Index randoms) {
  for (Index first = 0; first + randoms <= values.size(); ++first) {
    const double equal = (1 - 1e-4) * values(first);
    if (values(first + randoms - 1) >= equal) {
      return values.size() < count || values(count - 1) < (1 - 1e-9) * values(first);
    }
  }
  return false;
}

}  // namespace

SubspaceSolver::SubspaceSolver(const Context& context, Operator& kernel,
                               const SubspaceSettings& settings)
    : context_(context),
      kernel_(kernel),
      settings_(settings),
      random_(settings.seed),
      basis_(std::make_unique<Basis>(context, kernel, settings.capacity)) {}

Solution SubspaceSolver::solve(const Objective& objective) {
  first_pass_ = passes_;
  multiplied_ = 0;
  if (direct()) return solve_directly(objective);
  if (basis_->size() == 0) {
    start(objective, fewest_randoms);
  } else {
    krylov_ = false;
    basis_->regroup(objective);
  }
  Solution solution = iterate(objective);
  if (!direct() && solution.converged && randoms_ < settings_.count &&
      may_miss_copies(solution.values, settings_.count, randoms_)) {
    start(objective, settings_.count);
    solution = iterate(objective);
  }
  return solution;
}

Solution SubspaceSolver::solve_directly(const Objective& objective) {
  if (basis_->size() == 0) {
    extend(Mat::Identity(kernel_.cols(), kernel_.cols()), objective);
  } else {
    basis_->regroup(objective);
  }
  const RitzPairs ritz = basis_->solve(objective, settings_.count, settings_.tol);
  return solution_of(ritz, ritz.residual);
}

Solution SubspaceSolver::iterate(const Objective& objective) {
  const double tol = settings_.tol;
  Mat previous;
  double previous_residual = HUGE_VAL;
  Pace pace(kernel_.rows());
  while (!should_go_direct()) {
    RitzPairs ritz = basis_->solve(objective, settings_.count, tol);
    if (ritz.count() == 0) return solution_of(ritz, 0);
    goal_ = goal_for(tol, ritz.gap);
    if (basis_->room() < 2 * settings_.count) restart(objective, ritz, previous);
    previous = ritz.coefficients;
    if (!may_pass(0)) return solution_of(ritz, HUGE_VAL);

    const Index checked = basis_->size();
    Mat outside = sources_of(objective, ritz);
    Mat inside = project_out(context_, basis_->vectors(), outside);
    if (step_plainly(objective, outside, pace)) continue;
    Mat residuals = residuals_of(objective, std::move(inside), std::move(outside));
    const double residual = std::max(ritz.residual, column_norms(residuals).maxCoeff());
    const bool gaining = residual < 0.9 * previous_residual && may_pass(3);
    if (residual <= (gaining ? goal_ : tol) || !may_pass()) return solution_of(ritz, residual);
    previous_residual = residual;

    extend(corrections(objective, std::move(residuals), checked), objective);
    if (basis_->size() == checked) return solution_of(ritz, residual);
  }
  settings_.capacity = kernel_.cols();
  preconditioner_.reset();
  basis_.reset();
  basis_ = std::make_unique<Basis>(context_, kernel_, settings_.capacity);
  return solve_directly(objective);
}

Mat SubspaceSolver::sources_of(const Objective& objective, const RitzPairs& ritz) {
  return kernel_.lift(context_, scaled_sources(context_, *basis_, objective, ritz, settings_.tol));
}

Mat SubspaceSolver::residuals_of(const Objective& objective, Mat inside, Mat outside) {
  if (!kernel_.symmetric()) return outside;
  const ConstMatRef checked = basis_->vectors();
  const double threshold = negligible * goal_ / tail_;
  const Mat directions = leading_directions(context_, checked, outside, threshold, settings_.count);
  extend(directions, objective);
  inside.conservativeResize(basis_->size(), Eigen::NoChange);
  multiply(context_, directions.transpose(), outside, inside.bottomRows(directions.cols()));
  outside = basis_->embed(inside);
  project_out(context_, checked, outside);
  return outside;
}

void SubspaceSolver::restart(const Objective& objective, RitzPairs& ritz, const Mat& previous) {
  const Index count = settings_.count;
  const Mat sources = product(context_, basis_->vectors().transpose(), sources_of(objective, ritz));
  // The pairs next in line: under a graph they lie close to the wanted ones, and slow them down.
  const PencilRequest more{2 * count, Vec::Zero(basis_->size()), settings_.tol};
  const Mat runners_up =
      objective.has_graph()
          ? solve_pencil(context_, basis_->moments(), objective, more).coefficients
          : Mat();
  const Index size = std::min(settings_.capacity - 2 * count, settings_.capacity * 3 / 5);
  const Mat rotation = restart_rotation(
      context_, *basis_, {&ritz.coefficients, &sources, &previous, &runners_up}, size);
  basis_->rotate(rotation, objective);
  ritz.coefficients = product(context_, rotation.transpose(), ritz.coefficients);
}

Solution SubspaceSolver::solution_of(const RitzPairs& ritz, double residual) const {
  Mat coefficients = Mat::Zero(basis_->size(), ritz.count());
  coefficients.topRows(ritz.coefficients.rows()) = ritz.coefficients;
  return {ritz.values,
          ritz.energies,
          product(context_, basis_->vectors(), coefficients),
          basis_->embed(coefficients),
          residual,
          residual <= settings_.tol};
}

// With 1, E and Y among the starts, K's Krylov space holds that of the pencil, which would need
// two products a step.
void SubspaceSolver::start(const Objective& objective, Index randoms) {
  const Index rows = kernel_.rows();
  const Index count = settings_.count;
  const Index shifts = objective.contrast.rows();
  const Index labels = objective.label_weight > 0 ? objective.labels.width : 0;
  const bool few = 1 + shifts + labels + fewest_randoms <= std::max(count, settings_.width);
  const Index known = few ? 1 + shifts + labels : 1;
  // Even a fit that is allowed few passes must get all its components.
  const Index hurried = ceil_div(count + 2, std::max<Index>(settings_.max_passes - 1, 1));
  const Index width = std::min(std::max({settings_.width, round_up(known + randoms, 8), hurried}),
                               settings_.capacity / 2);
  randoms_ = width - known;

  Mat block = random_block(width);
  block.col(0).setOnes();
  if (few) {
    block.middleCols(1, shifts) =
        dense_factor(context_, objective.groups, objective.contrast.transpose(), rows);
    if (labels > 0) {
      block.middleCols(1 + shifts, labels) =
          dense_factor(context_, objective.labels, Mat::Identity(labels, labels), rows);
    }
  }
  basis_->clear();
  krylov_ = few && !objective.has_graph();
  extend(
      new_directions(context_, basis_->vectors(), kernel_.lift(context_, std::move(block)), width),
      objective);
  // Few problems converge sooner.
  const Index first_check = std::min(
      std::max((rows < few_rows && kernel_.precision() < 1e-10 ? 5 : 3) * count + 2 * width,
               4 * width),
      settings_.capacity - 2 * count);
  while (newest_ > 0 && basis_->size() + width <= first_check && may_pass()) {
    continue_krylov(objective, width);
  }
  const Vec sizes = basis_->moments().scatter.diagonal().tail(newest_);
  tail_ = std::max(newest_ > 0 ? std::sqrt(sizes.maxCoeff()) : 0, 1e-12 * basis_->norm());
}

bool SubspaceSolver::is_krylov() const {
  return krylov_ && !basis_->rotated() && newest_ > 0 && may_pass() &&
         basis_->room() >= newest_ + 2 * settings_.count;
}

// Residuals span less than a Krylov block, so plain steps after a step by them would stall.
bool SubspaceSolver::step_plainly(const Objective& objective, const Mat& outside, Pace& pace) {
  if (!is_krylov()) return false;
  const double residual = column_norms(outside).maxCoeff() * (kernel_.symmetric() ? tail_ : 1);
  const Index before = passes_;
  const Index steps = pace.steps_to_take(passes_, residual / goal_);
  while (passes_ < before + steps && is_krylov()) continue_krylov(objective, newest_);
  krylov_ = passes_ > before;
  return krylov_;
}

void SubspaceSolver::continue_krylov(const Objective& objective, Index width) {
  const ConstMatRef known = basis_->vectors();
  const Mat images = kernel_.lift(context_, basis_->centred_images().rightCols(newest_));
  Mat directions = new_directions(context_, known, images, width);
  if (directions.cols() < width) {
    Mat block(kernel_.cols(), width);
    block << directions, kernel_.lift(context_, random_block(width - directions.cols()));
    directions = new_directions(context_, known, block, width);
  }
  extend(directions, objective);
}

void SubspaceSolver::extend(const Mat& directions, const Objective& objective) {
  newest_ = directions.cols();
  if (newest_ == 0) return;
  // Progress nears 1 without reaching it, as the number of passes is not known.
  const double usual = direct() ? 1 : usual_passes(settings_);
  const auto share = [usual](Index passes) {
    return std::tanh(1.3 * static_cast<double>(passes) / usual);
  };
  context_.cover(share(passes_ - first_pass_), share(passes_ - first_pass_ + 1));
  basis_->extend(directions, objective);
  context_.advance(1);
  ++passes_;
  multiplied_ += newest_;
}

Mat SubspaceSolver::corrections(const Objective& objective, Mat residuals, Index checked) {
  const ConstMatRef known = basis_->vectors();
  const double threshold = negligible * goal_;
  const RowVec sizes = column_norms(residuals);
  // The factorisation is made once iterating without it has cost about as much.
  const bool slow = multiplied_ > std::max(kernel_.rows() / 8, 10 * settings_.count) &&
                    sizes.maxCoeff() > 1e4 * settings_.tol;
  if (slow && objective.has_graph() && kernel_.symmetric() && !tried_preconditioner_ &&
      Preconditioner::bytes(kernel_.rows()) <= settings_.spare_bytes) {
    tried_preconditioner_ = true;
    preconditioner_ = Preconditioner::factor(context_, kernel_, objective, basis_->norm());
  }
  if (preconditioner_) {
    scale_columns(residuals, (sizes.array() > 5 * threshold).cast<double>());
    preconditioner_->apply(context_, residuals);
    return new_directions(context_, known, std::move(residuals), settings_.count);
  }
  project_out(context_, known.rightCols(known.cols() - checked), residuals);
  return leading_directions(context_, known, residuals, threshold, settings_.count);
}

bool SubspaceSolver::should_go_direct() const {
  const Index size = kernel_.cols();
  return multiplied_ > 2 * size &&
         subspace_bytes(kernel_.rows(), size, settings_.count, 0, size) <= settings_.spare_bytes;
}

Mat SubspaceSolver::random_block(Index cols) {
  Mat block(kernel_.rows(), cols);
  for (Index e = 0; e < block.size(); ++e) block.data()[e] = random_.symmetric();
  return block;
}

double SubspaceSolver::kernel_total() const {
  const ConstMatRef vectors = basis_->vectors();
  RowVec totals = RowVec::Zero(vectors.cols());
  for (Index i = 0; i < vectors.rows(); ++i) totals += vectors.row(i);
  return basis_->moments().count * basis_->moments().mean.dot(totals);
}

}  // namespace tcakit
