#include "solver/subspace.h"

namespace tcakit {
namespace {

// Up to this width, a pass that makes its tiles spends most of its time on making them.
constexpr Index cheap_width = 32;

// Spaces the checks of the iteration by how fast its residual has been falling.
class Pace {
 public:
  explicit Pace(Index rows) : most_(rows < few_rows ? longest_cheap_run : longest_run) {}

  // The steps until the next check, given the residual over the goal after `passes`. It is 0 if two
  // would do, because a step by residuals gains as much and also proves the result.
  Index steps_to_take(Index passes, double excess) {
    const double distance = std::log(std::max(excess, 1.0));
    const double rate =
        passes_ > 0 ? speed_up * (distance_ - distance) / real(passes - passes_) : usual_rate;
    passes_ = passes;
    distance_ = distance;
    if (distance <= 2 * std::max(rate, 0.0)) return 0;
    return distance < rate * real(most_) ? std::lround(distance / rate) : most_;
  }

 private:
  // The fall of the residual's logarithm in one pass, on a spectrum that decays fast.
  static constexpr double usual_rate = 2.5;
  // A Krylov iteration converges faster as it goes, so the last rate is raised by this factor.
  static constexpr double speed_up = 1.3;
  // The most steps between checks, where a pass costs more than a check and where it costs less.
  static constexpr Index longest_run = 4;
  static constexpr Index longest_cheap_run = 10;

  Index most_;
  Index passes_ = 0;
  double distance_ = 0;
};

// The size of the basis at the first check. Few problems converge with under three vectors for each
// component, or under four blocks. On few rows a check costs several passes, so in double precision
// it waits for the five that most problems need.
Index first_check(const Search& search, Index width) {
  const Index count = search.request.count;
  const bool patient = search.kernel.rows() < few_rows && search.request.tol < 1e-5;
  const Index usual = std::max((patient ? 5 : 3) * count + 2 * width, 4 * width);
  // Each direction that is subtracted from B can take one component out of the basis.
  return std::min(usual + search.objective.losses(), search.settings.capacity - 2 * count);
}

// The first phase. It builds the basis anew as a block Krylov space of K, from the thin terms'
// factors and at least `randoms` random vectors, and grows it until the goal is near. A
// `warm_start` near K's leading eigenvectors takes the place of the random vectors.
class KrylovPhase {
 public:
  // With 1 and the thin factors among the starts, K's Krylov space holds that of the whole problem,
  // which would otherwise need two products a step.
  KrylovPhase(Search& search, Random& random, Index randoms, const WarmStart& warm_start)
      : search_(search), random_(random) {
    Basis& basis = search.basis;
    const Index count = search.request.count;
    Index known = 1;
    for (const WeightedTerm& part : search.objective.terms()) known += part.term->rank();
    const bool few = known + fewest_randoms <= std::max(count, search.settings.width);
    if (!few) known = 1;
    Mat warm = warm_start ? warm_start(known) : Mat();
    // Even a fit that is allowed few passes must get all its components.
    const Index hurried = ceil_div(count + 2, std::max<Index>(search.request.max_passes - 1, 1));
    const Index width = std::min(std::max({search.settings.width, round_up(known + randoms, 8),
                                           hurried, known + warm.cols()}),
                                 search.settings.capacity / 2);
    start_.randoms = width - known;

    Mat block = random_block(width);
    const Index mixed = std::min(warm.cols(), width - known);
    if (mixed > 0) mix_in(std::move(warm), block.middleCols(known, mixed));
    // Two blocks of a wide warm start leave so little that the residuals, which are fewer, finish
    // sooner.
    const bool is_wide_start = mixed > 0 && width > std::max(count + 8, cheap_width);
    goes_on_ = few && search.objective.roughness() == nullptr && !is_wide_start;
    const Index start_size = is_wide_start ? 2 * width : first_check(search, width);
    block.col(0) = basis.weighted(Mat::Ones(block.rows(), 1));
    Index column = 1;
    for (const WeightedTerm& part : search.objective.terms()) {
      if (!few || part.term->rank() == 0) continue;
      block.middleCols(column, part.term->rank()) = part.term->start_vectors(search.context);
      column += part.term->rank();
    }
    basis.clear();
    search.extend(
        new_directions(search.context, basis.vectors(), basis.lift(std::move(block)), width));
    newest_ = basis.size();
    while (newest_ > 0 && basis.size() + width <= start_size && search.may_pass()) {
      step(width);
    }
    const Vec squares = basis.moments().scatter.diagonal().tail(newest_);
    // Rounding leaves this share of K beyond any basis.
    constexpr double least_tail = 1e-12;
    start_.tail =
        std::max(newest_ > 0 ? std::sqrt(squares.maxCoeff()) : 0, least_tail * basis.norm());
  }

  const Start& start() const { return start_; }

  RitzIterate run() {
    Pace pace(search_.kernel.rows());
    for (;;) {
      RitzIterate current = search_.with_residuals(search_.rayleigh_ritz());
      if (current.ritz.count() == 0 || !can_step()) return current;
      // The true residual would take a pass. K multiplies what lies outside by about its tail.
      const double gain = search_.kernel.symmetric() ? start_.tail : 1;
      const double residual = column_norms(current.outside).maxCoeff() * gain;
      const Index steps = pace.steps_to_take(search_.passes(), residual / current.goal);
      if (steps == 0) return current;
      for (Index taken = 0; taken < steps && can_step(); ++taken) step(newest_);
    }
  }

 private:
  // Adds K times the newest block, made up to `width` with random vectors.
  void step(Index width) {
    const Basis& basis = search_.basis;
    Mat images = basis.lift(basis.weighted(basis.centred_images().rightCols(newest_)));
    Mat directions = next_krylov_block(search_.context, basis.vectors(), std::move(images), width);
    if (directions.cols() < width) {
      // Made first, since Eigen asserts if an exception interrupts a comma list.
      const Mat fresh = basis.lift(random_block(width - directions.cols()));
      Mat block(directions.rows(), width);
      block << directions, fresh;
      directions = new_directions(search_.context, basis.vectors(), block, width);
    }
    newest_ = directions.cols();
    search_.extend(directions);
  }

  // Whether such a step can still help, and fits.
  bool can_step() const {
    return goes_on_ && !search_.basis.rotated() && newest_ > 0 && search_.may_pass() &&
           search_.basis.room() >= newest_ + 2 * search_.request.count;
  }

  // A sample may miss a small group of rows, and the warm start then lacks that group's
  // eigenvector. Some of each random vector is left in, so that no residual gets small until that
  // has been found.
  void mix_in(Mat warm_start, MatRef randoms) const {
    constexpr double random_share = 0.03;
    scale_rows(search_.context, warm_start, search_.basis.roots());
    auto used = warm_start.leftCols(randoms.cols());
    scale_columns(randoms, random_share * column_norms(used).cwiseQuotient(column_norms(randoms)));
    randoms += used;
  }

  Mat random_block(Index cols) {
    Mat block(search_.kernel.rows(), cols);
    for (Index e = 0; e < block.size(); ++e) block.data()[e] = random_.symmetric();
    scale_rows(search_.context, block, search_.basis.roots());
    return block;
  }

  Search& search_;
  Random& random_;
  Start start_;
  Index newest_ = 0;  // the width of the last block
  // Whether further blocks pay. The Krylov space of K must hold that of the whole problem.
  bool goes_on_ = false;
};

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
    solution = davidson(search, start_.tail, search.with_residuals(search.rayleigh_ritz()));
    // Davidson improves the components that the basis has, but looks for no others.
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
  KrylovPhase krylov(search, random_, randoms, std::exchange(settings_.warm_start, {}));
  start_ = krylov.start();
  started_for_ = search.request.count;
  return davidson(search, start_.tail, krylov.run());
}

Solution SubspaceSolver::solve_directly(const Objective& objective, const Request& request) {
  Search search(context_, kernel_, *basis_, objective, request, settings_, log_);
  if (basis_->size() == 0) search.extend(Mat::Identity(kernel_.cols(), kernel_.cols()));
  return search.solution_of(search.rayleigh_ritz(), 0);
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
