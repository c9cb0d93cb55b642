#include "solver/krylov.h"

#include <algorithm>
#include <cmath>

#include "linalg/multiply.h"
#include "solver/orthogonal.h"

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

}  // namespace

// With 1 and the thin factors among the starts, K's Krylov space holds that of the whole problem,
// which would otherwise need two products a step.
KrylovPhase::KrylovPhase(Search& search, Random& random, Index randoms, const Guess& guess)
    : search_(search), random_(random) {
  Basis& basis = search.basis;
  const Index count = search.request.count;
  Index known = 1;
  for (const WeightedTerm& part : search.objective.terms()) known += part.term->rank();
  const bool few = known + fewest_randoms <= std::max(count, search.settings.width);
  if (!few) known = 1;
  Mat guessed = guess ? guess(known) : Mat();
  // Even a fit that is allowed few passes must get all its components.
  const Index hurried = ceil_div(count + 2, std::max<Index>(search.request.max_passes - 1, 1));
  const Index width = std::min(std::max({search.settings.width, round_up(known + randoms, 8),
                                         hurried, known + guessed.cols()}),
                               search.settings.capacity / 2);
  start_.randoms = width - known;

  Mat block = random_block(width);
  const Index mixed = std::min(guessed.cols(), width - known);
  if (mixed > 0) mix_in(std::move(guessed), block.middleCols(known, mixed));
  // Two blocks of a wide guess leave so little that the residuals, which are fewer, finish sooner.
  const bool is_wide_guess = mixed > 0 && width > std::max(count + 8, cheap_width);
  goes_on_ = few && search.objective.roughness() == nullptr && !is_wide_guess;
  const Index start_size = is_wide_guess ? 2 * width : first_check(search, width);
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

Trial KrylovPhase::run() {
  Pace pace(search_.kernel.rows());
  for (;;) {
    Trial trial = search_.trial_of(search_.settle());
    if (trial.ritz.count() == 0 || !can_step()) return trial;
    // The true residual would take a pass. K multiplies what lies outside by about its tail.
    const double gain = search_.kernel.symmetric() ? start_.tail : 1;
    const double residual = column_norms(trial.outside).maxCoeff() * gain;
    const Index steps = pace.steps_to_take(search_.passes(), residual / trial.goal);
    if (steps == 0) return trial;
    for (Index taken = 0; taken < steps && can_step(); ++taken) step(newest_);
  }
}

bool KrylovPhase::can_step() const {
  return goes_on_ && !search_.basis.rotated() && newest_ > 0 && search_.may_pass() &&
         search_.basis.room() >= newest_ + 2 * search_.request.count;
}

void KrylovPhase::step(Index width) {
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

// A sample may miss a small group of rows, and the guess then lacks that group's eigenvector. Some
// of each random vector is left in, so that no residual gets small until that has been found.
void KrylovPhase::mix_in(Mat guess, MatRef randoms) const {
  constexpr double random_share = 0.03;
  scale_rows(search_.context, guess, search_.basis.roots());
  auto used = guess.leftCols(randoms.cols());
  scale_columns(randoms, random_share * column_norms(used).cwiseQuotient(column_norms(randoms)));
  randoms += used;
}

Mat KrylovPhase::random_block(Index cols) {
  Mat block(search_.kernel.rows(), cols);
  for (Index e = 0; e < block.size(); ++e) block.data()[e] = random_.symmetric();
  scale_rows(search_.context, block, search_.basis.roots());
  return block;
}

}  // namespace tcakit
