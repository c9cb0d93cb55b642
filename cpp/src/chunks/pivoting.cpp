#include "chunks/pivoting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/sample_spectrum.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"
#include "model/settings.h"

namespace tcakit {
namespace {

// Each survey has about twice the cost of the one before.
constexpr Index first_pivots = 1024;
constexpr double pivot_growth = 1.42;
// The remainder's norm counts so many times, since it enters K² twice and is taken on a sample.
constexpr double norm_margin = 4;
// The remainder's trace is seldom over so many times that, which serves for a first forecast.
constexpr double trace_over_norm = 100;
// Any machine can factor the pivots' kernel, as none is nearer than this to the others' span.
constexpr double least_pivot = 1e-12;
// Each goal is this much lower than seems needed, as another round of sums would cost more.
constexpr double goal_margin = 2;

// Takes the worst fitted of the job's landmarks, again and again, and drops the others.
PivotedCholesky keep_pivots(const Context& context, Job& job, Index count) {
  const Fetched pool = std::move(job.landmarks);
  const Rows rows(pool.values);
  const OwnedRows held(context, rows, pool.sparse);
  Mat kernel = kernel_among(context, job.options.kernel, held.rows());
  const Vec floors = least_pivot * kernel.diagonal();
  PivotedCholesky factor = pivoted_cholesky(context, std::move(kernel), floors, count);
  require(!factor.pivots.empty(), "the kernel is 0 on every row that was drawn");
  job.landmarks = {{}, pool.sparse, pool.single_precision};
  job.landmarks.append(context, rows.select(factor.pivots));
  job.pivots = positions(length(factor.pivots));
  job.whitens = true;
  return factor;
}

// The mean of what so many leading pivots leave of the rows that are no pivots.
double mean_left(const PivotedCholesky& factor, Index count) {
  const Index later = factor.factor.rows() - count;
  Vec left = factor.left + column_norms(factor.factor.bottomRows(later)).cwiseAbs2().transpose();
  left(factor.pivots).setZero();
  return left.sum() / real(left.size() - factor.factor.rows());
}

}  // namespace

PivotSearch::PivotSearch(const Context& context, const Population& population, Job& job,
                         bool are_all_rows, Index most)
    : context_(context),
      population_(population),
      job_(job),
      request_(request_of(job.options, job.landmarks.single_precision)),
      most_(most),
      holds_all_rows_(are_all_rows && job.landmarks.values.rows <= most),
      count_(holds_all_rows_ ? most : std::min(first_pivots, most)) {
  const Index drawn = job.landmarks.values.rows;
  const Faintest faintest =
      faintest_eigenvalue(context, Rows(job.landmarks.values), job.options.kernel, request_.count);
  // For each unit of weight. No eigenvalue of K moves by more than the remainder.
  const double goal = request_.tol * faintest.largest * faintest.share / goal_margin;
  const PivotedCholesky first = keep_pivots(context, job, count_);
  if (length(first.pivots) == count_ && count_ < drawn) {
    // Most tables of high rank show it in the sample, before any survey.
    Descent descent(most);
    const double reachable = std::max(trace_over_norm * goal, least_pivot * first.left.maxCoeff());
    for (const Index pivots : {count_ / 2, count_}) {
      require_hope(descent, pivots, mean_left(first, pivots) / reachable);
    }
  }
  survey();
  if (!holds_all_rows_) grow_until(goal * last_.weight);
}

bool PivotSearch::shrink_remainder(double factor) {
  if (holds_all_rows_ || remainder_ <= floor()) return false;
  grow_until(remainder_ / (goal_margin * factor));
  return true;
}

double PivotSearch::floor() const { return least_pivot * last_.trace; }

void PivotSearch::survey() {
  last_ = population_.ask_chunks(SurveyRemainder{{}, job_, holds_all_rows_ ? 0 : count_});
  remainder_ = last_.remainder;
  if (holds_all_rows_ || remainder_ <= floor()) return;
  sampled_ = last_.sampled_remainder(context_, job_);
  remainder_ = std::min(remainder_, norm_margin * rough_norm(sampled_));
}

void PivotSearch::grow_until(double goal) {
  goal = std::max(goal, floor());
  for (Descent descent(most_); !(remainder_ <= goal); survey()) {
    require_hope(descent, count_, remainder_ / goal);
    const Index next = std::min<Index>(most_, std::lround(pivot_growth * real(count_)));
    const Vec floors = Vec::Zero(sampled_.rows());
    const PivotedCholesky worst =
        pivoted_cholesky(context_, std::exchange(sampled_, {}), floors, next - count_);
    job_.landmarks.append(context_, Rows(last_.offered.values).select(worst.pivots));
    count_ = next;
    keep_pivots(context_, job_, count_);
  }
}

void PivotSearch::require_hope(Descent& descent, Index pivots, double error) const {
  require(!descent.hopeless(pivots, error), "an exact fit in chunks takes at most ", most_,
          " pivots", most_ < most_chunk_pivots ? " in this max_memory" : "",
          ", and these rows need more to come within tol=", request_.tol,
          "; set n_landmarks (1024, say) for an approximate fit, or raise tol");
}

}  // namespace tcakit
