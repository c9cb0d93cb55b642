#include "solver/feature_solver.h"

#include <cmath>

#include "base/check.h"
#include "base/parallel.h"
#include "linalg/multiply.h"
#include "solver/pencil.h"

namespace tcakit {
namespace {

// A landmark adds nothing once the others span all but this share of its k(x, x).
constexpr double redundant_landmark = 1e-9;
// Likewise a feature, of its variance: rounding in the sums decides below this.
constexpr double redundant_feature = 1e-12;

}  // namespace

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, const FeatureSums& sums)
    : context_(context),
      map_(map),
      primal_(map.kernel().type == KernelType::primal),
      moments_(sums.moments(map.shift())) {
  require(moments_.scatter.allFinite(), "the kernel overflows: scale X down");
  mean_ = moments_.mean;
  const Vec squares = moments_.scatter.diagonal() + moments_.count * mean_.cwiseAbs2().transpose();
  const double precision = map.landmarks() ? 16 * epsilon : map.precision();
  Vec noise = precision * precision * squares;
  if (map.landmarks()) {
    noise += 16 * epsilon * sums.squares.diagonal();
    whiten_moments(noise);
    mean_row_sum_ = moments_.count * moments_.mean.squaredNorm();
    missed_trace_ = std::max(1 - (moments_.scatter.trace() + mean_row_sum_) / sums.trace(0), 0.0);
  }
  if (primal_) {
    noise_ = noise;
    return;
  }

  noise += redundant_feature * moments_.scatter.diagonal();
  spread_ = pivoted_cholesky(context, std::move(moments_.scatter), noise);
  basis_.resize(spread_.factor.rows() + 1, moments_.mean.size());
  basis_.row(0) = std::sqrt(moments_.count) * moments_.mean;
  basis_.bottomRows(spread_.factor.rows()) = spread_.factor;
  noise_ = Vec::Zero(basis_.rows());

  const Mat factor = on_basis(spread_.factor);
  moments_.scatter = symmetric_product(context, factor.transpose(), factor);
  moments_.mean = on_basis(moments_.mean);
  moments_.group_sums = on_basis(moments_.group_sums);
  moments_.label_sums = on_basis(moments_.label_sums);
  if (moments_.roughness.size() > 0) {
    moments_.roughness = symmetric_product(context, basis_, on_basis(moments_.roughness));
  }
}

void FeatureSolver::whiten_moments(Vec& noise) {
  const Mat& kernel = map_.landmark_kernel();
  const PivotedCholesky factor =
      pivoted_cholesky(context_, kernel, redundant_landmark * kernel.diagonal());
  require(!factor.pivots.empty(), "the kernel is 0 on every landmark; raise n_landmarks");
  landmarks_ = factor.pivots;
  landmark_lower_ = factor.lower();
  noise = noise(landmarks_).cwiseQuotient(landmark_lower_.diagonal().cwiseAbs2()).eval();
  for (Mat* square : {&moments_.scatter, &moments_.roughness}) {
    if (square->size() == 0) continue;
    *square = (*square)(landmarks_, landmarks_).eval();
    whiten(context_, landmark_lower_, *square);
    mirror(*square);
  }
  moments_.mean = whitened(moments_.mean);
  moments_.group_sums = whitened(moments_.group_sums);
  moments_.label_sums = whitened(moments_.label_sums);
}

Mat FeatureSolver::whitened(const Mat& sums) const {
  if (landmarks_.empty()) return sums;
  Mat columns = sums(Eigen::all, landmarks_).transpose();
  if (columns.size() > 0) solve_lower(context_, landmark_lower_, columns);
  return columns.transpose();
}

Mat FeatureSolver::on_basis(const Mat& sums) const {
  return primal_ ? sums : product(context_, sums, Mat(basis_.transpose()));
}

void FeatureSolver::regroup(const FeatureSums& sums) {
  const RowVec mean = sums.group_sums.colwise().sum() / moments_.count;
  moments_.group_sizes = sums.group_sizes;
  moments_.group_sums = on_basis(whitened(sums.group_sums - sums.group_sizes * mean));
}

FeatureSolver::Result FeatureSolver::solve(const Objective& objective, Index count,
                                           double tol) const {
  const Index rank = primal_ ? map_.width() : spread_.factor.rows();
  const RitzPairs ritz =
      solve_pencil(context_, moments_, objective, {std::min(count, rank), noise_, tol});
  Result result{
      {ritz.values, ritz.energies, {}, {}, ritz.residual, ritz.residual <= tol},
      ritz.coefficients,
      primal_ ? ritz.coefficients : product(context_, basis_.transpose(), ritz.coefficients)};
  if (map_.landmarks() && ritz.count() > 0) {
    solve_lower_transposed(context_, landmark_lower_, result.weights);
    Mat weights = Mat::Zero(map_.width(), ritz.count());
    weights(landmarks_, Eigen::all) = result.weights;
    result.weights = std::move(weights);
  }
  return result;
}

Mat FeatureSolver::vectors(const Rows& rows, const Mat& coefficients) const {
  Mat on_pivots = coefficients.bottomRows(spread_.factor.rows());
  solve_lower_transposed(context_, spread_.lower(), on_pivots);
  Mat weights = Mat::Zero(map_.width(), coefficients.cols());
  weights(spread_.pivots, Eigen::all) = on_pivots;
  const RowVec offset = coefficients.row(0) / std::sqrt(moments_.count) -
                        product(context_, RowVec(mean_ - map_.shift()), weights);

  Mat result(rows.count(), weights.cols());
  parallel_blocks(context_, rows.count(), 512, [&](Index first, Index size, int) {
    Mat features(size, map_.width());
    map_.fill(context_.serial(), rows.slice(first, size), features);
    multiply(context_.serial(), features, weights, result.middleRows(first, size));
    result.middleRows(first, size).rowwise() += offset;
  });
  return result;
}

}  // namespace tcakit
