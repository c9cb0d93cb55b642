#include "features/thin_passes.h"

#include "base/input.h"
#include "base/random.h"
#include "kernel/tile.h"
#include "linalg/factor.h"
#include "linalg/symmetric_eigen.h"
#include "solver/basis.h"

namespace tcakit {
namespace {

// A pass leaves about this share of a residual, and the sample alone leaves as much.
constexpr double contraction = 0.04;
// The default tolerance is six times the share of K that the landmarks miss, up to this. They leave
// the worst component off by about ten times that share.
constexpr double loosest_default = 3e-2;
// Single precision may take this share of the tolerance, on rows within this reach.
constexpr double rounding_share = 0.1, rounded_reach = 1e4;
constexpr Index checked_rows = 512;

// The rank of the sample's scatter.
Index prior_rank(Index count) { return round_up(4 * count + 64, 64); }

Mat outside(const Context& context, const Mat& basis, Mat block) {
  if (basis.size() > 0)
    add_product(context, basis, product(context, basis.transpose(), block), block, -1);
  return block;
}

}  // namespace

Mat nystrom_factor(const Context& context, const Mat& directions, const Mat& images,
                   double rounding) {
  Mat inner = product(context, directions.transpose(), images);
  inner = Mat(inner + inner.transpose()) / 2;
  const Vec floors = 1e-9 * inner.diagonal().cwiseAbs().array() +
                     rounding * rounding * inner.diagonal().maxCoeff();
  const PivotedCholesky cholesky = pivoted_cholesky(context, std::move(inner), floors);
  Mat factor = images(all, cholesky.pivots).transpose();
  if (factor.size() > 0) solve_lower(context, cholesky.lower(), factor);
  return factor;
}

std::unique_ptr<ThinPasses> ThinPasses::if_cheaper(const Context& context, const FeatureMap& map,
                                                   const Rows& sample, const Vec& weights,
                                                   const ThinTask& task) {
  const Index rank = length(map.pivots());
  if (task.rows < least_thin_rows || 2 * rank < 3 * prior_rank(task.count) ||
      is_dot_kernel(map.kernel().type) ||
      !std::holds_alternative<Anchors<double>>(map.landmarks())) {
    return nullptr;
  }
  std::unique_ptr<ThinPasses> thin(new ThinPasses(context, map));
  const Rows few = sample.select_owned(spread_sample(sample.count(), checked_rows, 0));
  Mat kernel(few.count(), map.shift().size());
  kernel_block(context, map.kernel(), few, *std::get<Anchors<double>>(map.landmarks()),
               output_of(kernel));
  thin->missed_trace_ = std::max(
      1 - map.whitened_kernel(context, kernel).squaredNorm() / map.trace(context, few, {}), 0.0);
  const double tightest = default_tolerance(sample.single_precision());
  thin->tol_ = task.tol.value_or(std::clamp(6 * thin->missed_trace_, tightest, loosest_default));

  // In operations for each row and landmark. The whole sum also has a dense solve.
  const double making = real(2 * sample.stored_values() / sample.count() + 40), r = real(rank);
  const double whole = making + (map.recombined() ? 3 : 1) * r + 20 * r * r / real(task.rows);
  const double passes = std::max(std::log(thin->tol_) / std::log(contraction) - 0.5, 1.0);
  const double later = making + 8 * real(std::max<Index>(task.count, 8));
  thin->passes_left_ = std::max(2 * whole / later, 4.0);
  const double widest = (whole - (passes - 1) * later - making) / 4;
  return widest > 1.5 * real(task.count) && thin->learn_sample(sample, weights, task, widest)
             ? std::move(thin)
             : nullptr;
}

// Two steps of subspace iteration on the sample, from the leading pivots.
bool ThinPasses::learn_sample(const Rows& sample, const Vec& weights, const ThinTask& task,
                              double widest) {
  const auto sample_images = [&](Index count, bool single) {
    const std::vector<Index> places = spread_sample(sample.count(), count, 0);
    const Vec own = weights(places) / weights(places).sum();
    return images(sum_thin(context_, map_, sample.select(places), {own.data(), own.size()},
                           {{}, true, ThinDirections{next_.weights, single}}));
  };
  const bool may_round = tol_ >= default_tolerance(true) &&
                         reach_of(context_, task.at_hand, map_.kernel()) <= rounded_reach;
  const auto rounding = [&] {
    if (!may_round) return HUGE_VAL;
    const Mat exact = sample_images(checked_rows / 2, false);
    const RowVec errors = column_norms(sample_images(checked_rows / 2, true) - exact);
    return errors.cwiseQuotient(column_norms(exact)).maxCoeff<Eigen::PropagateNaN>();
  };
  // The first pass must go on to where the variances have fallen well below the last wanted one. On
  // a flat spectrum that takes a larger rank.
  const Index rank = length(map_.pivots());
  for (Index size = prior_rank(task.count); 3 * size <= 2 * rank; size *= 2) {
    aim_at(Mat::Identity(rank, size));
    aim_at(PivotedQr(context_, sample_images(8 * size, false)).basis(context_));
    prior_ = nystrom_factor(context_, pending_,
                            sample_images(sample.count(), rounding() < contraction / 10), 0);
    if (prior_.rows() <= task.count) return false;
    const EigenPairs pairs = largest_eigenpairs(
        context_, symmetric_product(context_, prior_, prior_.transpose()), prior_.rows());
    const Index slow = (pairs.values.array() > 0.5 * pairs.values(task.count)).count();
    const Index width = std::min(round_up(std::max(slow, 3 * task.count / 2), 16), prior_.rows());
    if (real(width) > widest) return false;
    if (3 * slow > 2 * size) continue;
    aim_at(PivotedQr(context_, product(context_, prior_.transpose(), pairs.vectors.leftCols(width)))
               .basis(context_));
    known_ = images_ = Mat(rank, 0);
    const double error = rounding();
    next_.single = error <= rounding_share * tol_;
    rounding_ = next_.single ? error : 0;
    return true;
  }
  return false;
}

void ThinPasses::aim_at(Mat directions) {
  next_.weights = map_.kernel_weights(context_, directions);
  pending_ = std::move(directions);
}

Mat ThinPasses::images(const FeatureSums& sums) const {
  const RowVec totals = sums.kernel_sums.row(0);
  const Mat centred =
      sums.squares - totals.transpose() * product(context_, totals, next_.weights) / sums.count;
  return map_.whitened_kernel(context_, centred.transpose()).transpose();
}

void ThinPasses::take(const FeatureSums& sums) {
  const Mat found = images(sums), prior = std::sqrt(sums.count) * prior_;
  passes_left_ = found.allFinite() ? passes_left_ - 1 : -1;
  if (factor_.size() == 0) factor_ = prior;
  if (!found.allFinite()) return;
  const Mat expected = product(context_, factor_.transpose(), product(context_, factor_, pending_));
  for (const auto& [held, fresh] :
       {std::pair(&known_, &std::as_const(pending_)), {&images_, &found}}) {
    held->conservativeResize(Eigen::NoChange, held->cols() + fresh->cols());
    held->rightCols(fresh->cols()) = *fresh;
  }
  RowVec surprises = column_norms(outside(context_, known_, found - expected));
  std::sort(surprises.begin(), surprises.end());
  surprise_ = surprises(surprises.size() / 2);
  variances_ = (sums.kernel_sums.row(1) - sums.kernel_sums.row(0).cwiseAbs2() / sums.count)
                   .eval()(map_.pivots());

  factor_ = nystrom_factor(context_, known_, images_, rounding_ > 0 ? single_epsilon : epsilon);
  append_rows(
      factor_,
      outside(context_, PivotedQr(context_, product(context_, prior, known_)).basis(context_),
              prior));
}

// A group of rows that the sample lacks, or overrates, shows in the variance of the kernel with a
// landmark among them. Gives those landmarks' features.
Mat ThinPasses::misjudged_landmarks(double faintest) const {
  const Mat& features = map_.lower();
  const RowVec errors =
      (column_norms(product(context_, factor_, features.transpose())).cwiseAbs2() - variances_)
          .cwiseAbs();
  const Vec lengths = features.rowwise().norm();
  std::vector<Index> found;
  for (Index k = 0; k < errors.size(); ++k) {
    if (errors(k) > 0.25 * faintest * lengths(k) * lengths(k) + (rounding_ + 1e-9) * variances_(k))
      found.push_back(k);
  }
  return features(found, all).transpose() * Vec(lengths(found)).cwiseInverse().asDiagonal();
}

// A solution has u = (C + n·meanᵀmean) a, and a is C u but for the thin terms. Ĉ is exact on V, so
// these equations are off only by the surprise times the parts of u and a that lie outside V.
double ThinPasses::residual(const Mat& u, const Mat& a, double tol) {
  const Index count = u.cols();
  if (count == 0) return HUGE_VAL;
  const RowVec of_u = column_norms(u), of_a = column_norms(a), variances = of_u.cwiseQuotient(of_a);
  const Mat misjudged = misjudged_landmarks(variances.minCoeff());
  const RowVec scales = surprise_ * variances.cwiseInverse();
  Mat block(u.rows(), 2 * count + misjudged.cols());
  block << u * scales.cwiseQuotient(of_u).asDiagonal(), a * scales.cwiseQuotient(of_a).asDiagonal(),
      misjudged;
  block = outside(context_, known_, outside(context_, known_, std::move(block)));
  const RowVec lengths = column_norms(block);
  const double found = std::max(lengths.maxCoeff(),
                                (lengths.head(count) + lengths.segment(count, count)).maxCoeff()) +
                       rounding_;
  if (found > tol)
    aim_at(leading_directions(context_, known_, block, 0.03 * std::min(tol, found * contraction),
                              round_up(2 * count, 16)));
  return found;
}

bool ThinPasses::may_reach(double tol) const {
  return passes_left_ >= 0 && pending_.cols() > 0 && rounding_ <= rounding_share * tol;
}

}  // namespace tcakit
