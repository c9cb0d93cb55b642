#include "solver/subspace.h"

#include "linalg/multiply.h"
#include "solver/refinement.h"

namespace tcakit {
namespace {

// A Krylov space holds no more copies of a repeated eigenvalue than it had random starts. Copies
// of the last value do not matter, as they would be cut anyway.
bool may_miss_copies(const Vec& values, Index count, Index randoms) {
  // Values this close converge like copies. Those as close as `same` are copies.
  constexpr double alike = 1e-4;
  constexpr double same = 1e-9;
  for (Index first = 0; first + randoms <= values.size() && randoms < count; ++first) {
    if (values(first + randoms - 1) >= (1 - alike) * values(first)) {
      return values.size() < count || values(count - 1) < (1 - same) * values(first);
    }
  }
  return false;
}

}  // namespace

SubspaceSolver::SubspaceSolver(const Context& context, Operator& kernel, Span<double> weights,
                               const SubspaceSettings& settings)
    : context_(context),
      kernel_(kernel),
      weights_(weights),
      settings_(settings),
      random_(settings.seed),
      basis_(std::make_unique<Basis>(context, kernel, weights, settings.capacity)) {}

Solution SubspaceSolver::solve(const Objective& objective, const Request& request) {
  if (!direct()) {
    if (std::optional<Solution> solution = iterate(objective, request)) return std::move(*solution);
    settings_.capacity = kernel_.cols();
    basis_.reset();
    basis_ = std::make_unique<Basis>(context_, kernel_, weights_, settings_.capacity);
  }
  return solve_directly(objective, request);
}

std::optional<Solution> SubspaceSolver::iterate(const Objective& objective,
                                                const Request& request) {
  Search search(context_, kernel_, *basis_, objective, request, settings_, log_);
  std::optional<Solution> solution;
  if (basis_->size() == 0) {
    solution = iterate_afresh(search, fewest_randoms);
  } else {
    solution = Refinement(search, start_.tail).run(search.trial_of(search.settle()));
    // Refinement improves the components that the basis has, but looks for no others.
    const bool may_lack_some = request.count > started_for_ || objective.losses() > 0;
    if (solution && solution->count() < request.count && may_lack_some) {
      solution = iterate_afresh(search, fewest_randoms);
    }
  }
  if (solution && solution->residual <= request.tol &&
      may_miss_copies(solution->values, request.count, start_.randoms)) {
    solution = iterate_afresh(search, request.count);
  }
  return solution;
}

std::optional<Solution> SubspaceSolver::iterate_afresh(Search& search, Index randoms) {
  KrylovPhase krylov(search, random_, randoms, std::exchange(settings_.guess, {}));
  start_ = krylov.start();
  started_for_ = search.request.count;
  return Refinement(search, start_.tail).run(krylov.run());
}

Solution SubspaceSolver::solve_directly(const Objective& objective, const Request& request) {
  Search search(context_, kernel_, *basis_, objective, request, settings_, log_);
  if (basis_->size() == 0) search.extend(Mat::Identity(kernel_.cols(), kernel_.cols()));
  return search.solution_of(search.settle(), 0);
}

double SubspaceSolver::mean_row_sum() const {
  const ConstMatRef vectors = basis_->vectors();
  Mat roots(vectors.rows(), 1);
  for (Index i = 0; i < vectors.rows(); ++i) roots(i, 0) = weight_at(basis_->roots(), i);
  const RowVec coordinates = product(context_, roots.transpose(), vectors);  // of √s
  const double squares = roots.array().square().square().sum();
  return basis_->moments().count * basis_->moments().mean.dot(coordinates) / squares;
}

}  // namespace tcakit
