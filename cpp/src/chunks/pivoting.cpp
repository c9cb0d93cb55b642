#include "chunks/pivoting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/output.h"
#include "base/parallel.h"
#include "kernel/sample_spectrum.h"
#include "kernel/tile.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"
#include "model/settings.h"

namespace tcakit {
namespace {

// Each survey has about twice the cost of the one before.
constexpr Index first_pivots = 1024;
constexpr double pivot_growth = 1.42;
constexpr Index offers_per_pivot = 3;
// Any machine can factor the pivots' kernel, as none is nearer than this to the others' span.
constexpr double least_pivot = 1e-12;
// Each goal is this much lower than seems needed, as another round of sums would cost more.
constexpr double goal_margin = 4;

// Takes the worst fitted of the job's landmarks, again and again, and drops the others.
PivotedCholesky keep_pivots(const Context& context, Job& job, Index count) {
  const Fetched pool = std::move(job.landmarks);
  const Rows rows(pool.values);
  const OwnedRows held(context, rows, pool.sparse);
  Mat kernel =
      FeatureMap::on_landmarks(context, Rows(held.view()), job.options.kernel).landmark_kernel();
  const Vec floors = least_pivot * kernel.diagonal();
  PivotedCholesky factor = pivoted_cholesky(context, std::move(kernel), floors, count);
  require(!factor.pivots.empty(), "the kernel is 0 on every row that was drawn");
  job.landmarks = {{}, pool.sparse, pool.single_precision};
  job.landmarks.append(context, rows.select(factor.pivots));
  job.pivots.resize(factor.pivots.size());
  std::iota(job.pivots.begin(), job.pivots.end(), 0);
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

void Surveyed::offer(const Context& context, const Rows& rows,
                     const std::vector<double>& their_priorities) {
  const Index held = length(priorities);
  std::vector<double> joined = std::exchange(priorities, {});
  joined.insert(joined.end(), their_priorities.begin(), their_priorities.end());
  std::vector<Index> order(joined.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + std::min(places, length(order));
  std::partial_sort(order.begin(), end, order.end(),
                    [&](Index a, Index b) { return joined[a] > joined[b]; });
  const Fetched earlier = std::exchange(offered, {});
  for (auto i = order.begin(); i != end && joined[*i] > 0; ++i) {
    priorities.push_back(joined[*i]);
    offered.append(context,
                   *i < held ? Rows(earlier.values).slice(*i, 1) : rows.slice(*i - held, 1));
  }
}

Surveyed SurveyRemainder::answer(const Context& context, const Part& part) const {
  context.enter("prepare");
  Job unwhitened = job;
  unwhitened.whitens = false;
  const FeatureMap map = unwhitened.feature_map(context, {});
  const Rows& rows = part.set.rows();
  Vec whole(rows.count()), left(rows.count());
  parallel_blocks(context, rows.count(), 2 * tile_size, [&](Index first, Index size, int) {
    const Context serial = context.serial();
    Mat values(size, map.width());
    kernel_block(serial, map.kernel(), rows.slice(first, size),
                 *std::get<Anchors<double>>(map.landmarks()), output_of(values));
    Mat features = values.transpose();
    solve_lower(serial, map.lower(), features);
    left.segment(first, size) = column_norms(features).cwiseAbs2().transpose();
    for (Index i = first; i < first + size; ++i) {
      whole(i) = kernel_trace(map.kernel(), rows.slice(i, 1), {});
    }
  });
  left = (whole - left).cwiseAbs();

  Surveyed found;
  found.places = places;
  std::vector<double> priorities;
  priorities.reserve(rows.count());
  const std::uint64_t seed = Random(job.options.seed + places).next();
  for (Index i = 0; i < rows.count(); ++i) {
    const double weight = weight_at(part.set.weights(), i);
    found.weight += weight;
    found.trace += weight * whole(i);
    found.remainder += weight * left(i);
    // The row's number decides its luck, so the chunks' sizes do not.
    priorities.push_back(weight * left(i) / (1 - Random(seed + part.first + i).symmetric()));
  }
  found.offer(context, rows, priorities);
  return found;
}

void SurveyRemainder::join(Surveyed& total, const Surveyed& later) {
  total.weight += later.weight;
  total.trace += later.trace;
  total.remainder += later.remainder;
  if (later.priorities.empty()) return;
  total.offer(Context(Runtime{}), Rows(later.offered.values), later.priorities);
}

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
    Outlook outlook(most);
    const double reachable = std::max(goal, least_pivot * first.left.maxCoeff());
    for (const Index pivots : {count_ / 2, count_}) {
      require_hope(outlook, pivots, mean_left(first, pivots) / reachable);
    }
  }
  survey();
  if (!holds_all_rows_) grow_until(goal * last_.weight);
}

bool PivotSearch::shrink_remainder(double factor) {
  if (holds_all_rows_ || last_.remainder <= least_pivot * last_.trace) return false;
  grow_until(last_.remainder / (goal_margin * factor));
  return true;
}

Index PivotSearch::next_count() const {
  return std::min<Index>(most_, std::lround(pivot_growth * real(count_)));
}

void PivotSearch::survey() {
  last_ =
      population_.ask_chunks(SurveyRemainder{{}, job_, offers_per_pivot * (next_count() - count_)});
}

void PivotSearch::grow_until(double goal) {
  goal = std::max(goal, least_pivot * last_.trace);
  for (Outlook outlook(most_); !(last_.remainder <= goal); survey()) {
    require_hope(outlook, count_, last_.remainder / goal);
    job_.landmarks.append(context_, Rows(last_.offered.values));
    count_ = next_count();
    keep_pivots(context_, job_, count_);
  }
}

void PivotSearch::require_hope(Outlook& outlook, Index pivots, double error) const {
  require(!outlook.hopeless(pivots, error), "an exact fit in chunks takes at most ", most_,
          " pivots", most_ < most_chunk_pivots ? " in this max_memory" : "",
          ", and these rows need more to come within tol=", request_.tol,
          "; set n_landmarks (1024, say) for an approximate fit, or raise tol");
}

}  // namespace tcakit
