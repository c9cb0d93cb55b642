#include "chunks/pivoting.h"

#include "base/parallel.h"
#include "linalg/factor.h"

namespace tcakit {
namespace {

FeatureMap unwhitened_map(const Context& context, FeatureSpec spec) {
  spec.whitens = false;
  return spec.feature_map(context, {});
}

// L⁻¹ k(pivots, rows)
Mat pivot_features(const Context& context, const FeatureMap& map, const Rows& rows) {
  Mat values(rows.count(), map.width());
  kernel_block(context, map.kernel(), rows, *std::get<Anchors<double>>(map.landmarks()),
               output_of(values));
  Mat features = values.transpose();
  solve_lower(context, map.lower(), features);
  return features;
}

// Each scan has about twice the cost of the one before.
constexpr Index first_pivots = 1024;
constexpr double pivot_growth = 1.42;
// The remainder's norm counts so many times, since it enters K² twice and is taken on a sample.
constexpr double norm_margin = 4;
// Each goal is this much lower than seems needed, as another round of sums would cost more.
constexpr double goal_margin = 2;
// The remainder's trace is seldom over so many times that, which serves for a first forecast.
constexpr double trace_over_norm = 100;

// What pivots leave is rough and a component is smooth, so the true error is far under the bound
// that the norm gives. A remainder may pass its goal so many times if that error is then measured.
constexpr double checked_excess = 128;
// Under this share of k(x, x), what is left of a checked row is too near rounding to factor.
constexpr double least_checked = 100 * least_pivot;

// Takes the worst fitted of the spec's landmarks, again and again, and drops the others.
PivotedCholesky keep_pivots(const Context& context, FeatureSpec& spec, Index count) {
  const Fetched pool = std::move(spec.landmarks);
  const Rows rows(pool.values);
  const OwnedRows held(context, rows, pool.sparse);
  Mat kernel = kernel_among(context, spec.options.kernel, held.rows());
  const Vec floors = least_pivot * kernel.diagonal();
  PivotedCholesky factor = pivoted_cholesky(context, std::move(kernel), floors, count);
  require(!factor.pivots.empty(), "the kernel is 0 on every row that was drawn");
  spec.landmarks = {{}, pool.sparse, pool.single_precision};
  spec.landmarks.append(context, rows.select(factor.pivots));
  spec.pivots = positions(length(factor.pivots));
  spec.whitens = true;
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

Mat kernel_among(const Context& context, const Kernel& kernel, const Rows& rows) {
  Mat values(rows.count(), rows.count());
  kernel_block(context, kernel, rows,
               PackedRows<double>(context, rows, packing_for(rows, kernel.type)),
               output_of(values));
  return values;
}

void RemainderScan::offer(const Context& context, const Rows& rows,
                          const std::vector<Offer>& theirs) {
  const Index held = length(offers);
  std::vector<Offer> joined = std::exchange(offers, {});
  joined.insert(joined.end(), theirs.begin(), theirs.end());
  std::vector<Index> order = positions(length(joined));
  const auto end = order.begin() + std::min(places, length(order));
  std::partial_sort(order.begin(), end, order.end(),
                    [&](Index a, Index b) { return joined[a].priority > joined[b].priority; });
  const Fetched earlier = std::exchange(offered, {});
  for (auto i = order.begin(); i != end && joined[*i].priority > 0; ++i) {
    offers.push_back(joined[*i]);
    offered.append(context,
                   *i < held ? Rows(earlier.values).slice(*i, 1) : rows.slice(*i - held, 1));
  }
}

Vec RemainderScan::roots() const {
  // A row's chance to be offered is its part over the lowest priority that was.
  const double threshold = length(offers) < places ? 0 : offers.back().priority;
  return Vec::NullaryExpr(length(offers), [&](Index i) {
    return std::sqrt(offers[i].weight * std::max(threshold / offers[i].part, 1.0));
  });
}

Mat RemainderScan::sampled_remainder(const Context& context, const FeatureSpec& spec) const {
  const OwnedRows held(context, Rows(offered.values), spec.landmarks.sparse);
  const Rows rows = held.rows();
  const Mat known = pivot_features(context, unwhitened_map(context, spec), rows);
  return weighted_remainder(context, kernel_among(context, spec.options.kernel, rows), known,
                            roots());
}

RemainderScan ScanRemainder::answer(const Context& context, const HeldChunk& part) const {
  context.enter("prepare");
  const FeatureMap map = unwhitened_map(context, spec);
  const Rows& rows = part.set.rows();
  Vec known(rows.count());
  parallel_blocks(context, rows.count(), 2 * tile_size, [&](Index first, Index size, int) {
    const Mat features = pivot_features(context.serial(), map, rows.slice(first, size));
    known.segment(first, size) = column_norms(features).cwiseAbs2().transpose();
  });

  const Vec whole = kernel_diagonal(map.kernel(), rows);
  RemainderScan found;
  found.places = places;
  std::vector<RemainderScan::Offer> offers;
  offers.reserve(rows.count());
  const std::uint64_t seed = Random(spec.options.seed + spec.pivots.size()).next();
  for (Index i = 0; i < rows.count(); ++i) {
    const double weight = weight_at(part.set.weights(), i);
    const double left = weight * std::abs(whole(i) - known(i));
    found.weight += weight;
    found.trace += weight * whole(i);
    found.remainder += left;
    // The row's number decides its luck, so the chunks' sizes do not.
    const double luck = (1 - Random(seed + part.first + i).symmetric()) / 2;
    offers.push_back({left / luck, left, weight});
  }
  found.offer(context, rows, offers);
  return found;
}

void ScanRemainder::join(RemainderScan& total, const RemainderScan& later) {
  total.weight += later.weight;
  total.trace += later.trace;
  total.remainder += later.remainder;
  if (later.offers.empty()) return;
  total.offer(Context(Runtime{}), Rows(later.offered.values), later.offers);
}

PivotSearch::PivotSearch(const Context& context, const Population& population, FeatureSpec& spec,
                         bool are_all_rows, Index most)
    : context_(context),
      population_(population),
      spec_(spec),
      request_(request_of(spec.options, spec.landmarks.single_precision)),
      most_(most),
      holds_all_rows_(are_all_rows && spec.landmarks.values.rows <= most),
      count_(holds_all_rows_ ? most : std::min(first_pivots, most)) {
  const Index drawn = spec.landmarks.values.rows;
  const Faintest faintest = faintest_eigenvalue(context, Rows(spec.landmarks.values),
                                                spec.options.kernel, request_.count);
  // For each unit of weight. No eigenvalue of K moves by more than the remainder.
  const double goal = request_.tol * faintest.largest * faintest.share / goal_margin;
  const PivotedCholesky first = keep_pivots(context, spec, count_);
  if (length(first.pivots) == count_ && count_ < drawn) {
    // Most tables of high rank show it in the sample, before any scan.
    ErrorDecay decay(most);
    const double reachable =
        std::max(trace_over_norm * checked_excess * goal, least_pivot * first.left.maxCoeff());
    for (const Index pivots : {count_ / 2, count_}) {
      require_hope(!decay.hopeless(pivots, mean_left(first, pivots) / reachable));
    }
  }
  scan();
  if (!holds_all_rows_) grow_until(goal * last_.weight);
}

bool PivotSearch::shrink_remainder(double factor) {
  if (holds_all_rows_ || remainder_ <= floor()) return false;
  // Once the true error is measured, and too large, nothing is left to try.
  require_hope(check_roots_.size() == 0);
  grow_until(remainder_ / (goal_margin * factor));
  return true;
}

double PivotSearch::floor() const { return least_pivot * last_.trace; }

void PivotSearch::scan() {
  last_ = population_.ask_chunks(ScanRemainder{{}, spec_, holds_all_rows_ ? 0 : count_});
  remainder_ = last_.remainder;
  if (holds_all_rows_ || remainder_ <= floor()) return;
  sampled_ = last_.sampled_remainder(context_, spec_);
  remainder_ = std::min(remainder_, norm_margin * rough_norm(sampled_));
}

void PivotSearch::grow_until(double goal) {
  goal = std::max(goal, floor());
  for (ErrorDecay decay(most_); !(remainder_ <= goal); scan()) {
    require_hope(!decay.hopeless(count_, remainder_ / (checked_excess * goal)));
    if (count_ == most_) {
      add_check_rows();
      return;
    }
    const Index next = std::min<Index>(most_, std::lround(pivot_growth * real(count_)));
    const Vec floors = Vec::Zero(sampled_.rows());
    const PivotedCholesky worst =
        pivoted_cholesky(context_, std::exchange(sampled_, {}), floors, next - count_);
    spec_.landmarks.append(context_, Rows(last_.offered.values).select(worst.pivots));
    count_ = next;
    keep_pivots(context_, spec_, count_);
  }
}

void PivotSearch::add_check_rows() {
  RemainderScan few;
  few.places = check_rows(most_);
  few.offer(context_, Rows(last_.offered.values), last_.offers);
  const Rows rows(few.offered.values);
  const Vec roots = few.roots();
  const Vec floors =
      least_checked * kernel_diagonal(spec_.options.kernel, rows).cwiseProduct(roots.cwiseAbs2());
  const std::vector<Index> order =
      pivoted_cholesky(context_, few.sampled_remainder(context_, spec_), floors).pivots;
  require_hope(!order.empty());
  spec_.landmarks.append(context_, rows.select(order));
  spec_.pivots = positions(spec_.landmarks.values.rows);
  check_roots_ = roots(order);
}

void PivotSearch::require_hope(bool may_suffice) const {
  require(may_suffice, "an exact fit in chunks takes at most ", most_, " pivots",
          most_ < most_chunk_pivots ? " in this max_memory" : "",
          ", and these rows need more to come within tol=", request_.tol,
          "; set n_landmarks (1024, say) for an approximate fit, or raise tol");
}

}  // namespace tcakit
