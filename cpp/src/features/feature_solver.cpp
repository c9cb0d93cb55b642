#include "features/feature_solver.h"

#include <cmath>

#include "base/check.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// A landmark adds nothing once the others span all but this share of its k(x, x).
constexpr double redundant_landmark = 1e-9;
// A kernel is not semidefinite if they leave less than this share, which rounding cannot explain.
constexpr double indefinite_share = -1e-4;
// The error of a sum of products, as a share of the sum of their squares.
constexpr double sum_rounding = 4 * epsilon;

}  // namespace

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                             const Spread& spread)
    : context_(context), map_(map), rank_(spread.rank()), hidden_(spread.hidden_variance()) {
  moments_.count = sums.count;
  if (map.kernel().type != KernelType::primal) {
    adopt(spread.factor().factor, spread.row_mean());
    return;
  }
  moments_.mean = spread.row_mean();
  moments_.scatter = sums.scatter;
  noise_ = spread.data_noise().cwiseAbs2();
  hidden_ = std::sqrt(hidden_);
}

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, Moments& sums)
    : context_(context), map_(map) {
  const Mat& kernel = map.landmark_kernel();
  {
    const PivotedCholesky factor =
        pivoted_cholesky(context, kernel, redundant_landmark * kernel.diagonal().cwiseAbs());
    require(factor.left.minCoeff() >= indefinite_share * kernel.diagonal().cwiseAbs().maxCoeff(),
            "landmarks need a positive semidefinite kernel, and this one is not; leave n_landmarks "
            "and landmarks unset");
    require(!factor.pivots.empty(), "the kernel is 0 on every landmark; raise n_landmarks");
    landmarks_ = factor.pivots;
    landmark_lower_ = factor.lower();
  }
  const RowVec mean = sums.mean + map.shift();
  landmark_squares_ = sums.scatter.diagonal() + sums.count * sums.mean.cwiseAbs2().transpose();
  const Vec errors = 4 * sum_rounding * landmark_squares_ +
                     std::pow(16 * epsilon, 2) * sums.count * mean.cwiseAbs2().transpose();
  Mat scatter = whitened_square(std::exchange(sums.scatter, {}));
  const RowVec whitened_mean = whitened(mean);
  total_ = std::pow(sums.count, 2) * whitened_mean.squaredNorm();
  trace_ = scatter.trace() + total_ / sums.count;

  const Vec floors = errors(landmarks_).cwiseQuotient(landmark_lower_.diagonal().cwiseAbs2()) +
                     1e-12 * scatter.diagonal();
  const PivotedCholesky spread = pivoted_cholesky(context, std::move(scatter), floors);
  rank_ = spread.factor.rows();
  // A direction that is left out has a share of K like that of a redundant landmark, at most.
  if (rank_ < map.width()) hidden_ = redundant_landmark * trace_ / real(map.width());
  moments_.count = sums.count;
  adopt(spread.factor, whitened_mean);
}

void FeatureSolver::adopt(const Mat& factor, const RowVec& mean) {
  basis_ = std::sqrt(moments_.count) * mean;
  append_rows(basis_, factor);
  noise_ = Vec::Zero(basis_.rows());
  const Mat images = on_basis(factor);
  moments_.scatter = symmetric_product(context_, images.transpose(), images);
  moments_.mean = on_basis(mean);
}

Mat FeatureSolver::whitened(const Mat& sums) const {
  if (landmarks_.empty()) return sums;
  Mat columns = sums(all, landmarks_).transpose();
  if (columns.size() > 0) solve_lower(context_, landmark_lower_, columns);
  return columns.transpose();
}

Mat FeatureSolver::whitened_square(const Mat& square) const {
  if (landmarks_.empty()) return square;
  Mat result = square(landmarks_, landmarks_);
  whiten(context_, landmark_lower_, result);
  mirror(result);
  return result;
}

Mat FeatureSolver::on_basis(const Mat& sums) const {
  return basis_.size() == 0 ? sums : product(context_, sums, Mat(basis_.transpose()));
}

FeatureSolution FeatureSolver::solve(const Moments& sums, const Objective& objective,
                                     const Request& request) {
  for (const TermPtr& term : moments_.keep_only(objective)) {
    const Moment& given = sums.of_terms.at(term);
    Mat values = on_basis(term->shape() == Term::Shape::thin ? whitened(given.values)
                                                             : whitened_square(given.values));
    if (term->shape() == Term::Shape::square && basis_.size() > 0) {
      values = symmetric_product(context_, basis_, values);
    }
    moments_.of_terms[term] = {std::move(values), given.totals, given.squares};
  }
  RitzPairs ritz =
      solve_pencil(context_, moments_, objective, std::min(request.count, rank_), noise_);

  const Mat& c = ritz.coefficients;
  Mat weights = basis_.size() == 0 ? c : product(context_, basis_.transpose(), c);
  Rounding rounding;
  if (landmarks_.empty()) {
    const double norm =
        std::sqrt(moments_.scatter.trace() + moments_.count * moments_.mean.squaredNorm());
    ritz.uncertainty.noise = 16 * epsilon * norm + hidden_;
    rounding = rounding_of(context_, moments_, objective, ritz);
  } else {
    if (ritz.count() > 0) solve_lower_transposed(context_, landmark_lower_, weights);
    Mat padded = Mat::Zero(map_.width(), ritz.count());
    padded(landmarks_, all) = weights;
    weights = std::move(padded);
    rounding = landmark_rounding(objective, ritz, weights);
  }
  Solution solution{ritz.values, ritz.energies, {}, {}, 0, std::move(rounding), !ritz.cut_short};
  // Under any other kernel, the last directions that the landmarks give are always near rounding.
  if (is_dot_kernel(map_.kernel().type)) {
    // The landmarks' dot products can hide a small feature that they hold with all its digits.
    solution.judge_count(objective, request.count, landmarks_.empty() ? rank_ : map_.width() - 1);
  }
  return {std::move(solution), c, std::move(weights)};
}

Rounding FeatureSolver::landmark_rounding(const Objective& objective, const RitzPairs& ritz,
                                          const Mat& weights) const {
  const Eigen::ArrayXd sizes = sizes_of(context_, moments_, ritz);
  const Eigen::ArrayXd a_size = ritz.energies.array() / ritz.values.array();
  // The error that the sums put in ‖Hz‖². A square term magnifies it by about its diagonal.
  const Eigen::ArrayXd errors =
      sum_rounding * (weights.cwiseAbs2().transpose() * landmark_squares_).array();
  const double noise = 4 * epsilon * trace_;
  const Eigen::ArrayXd faintness = errors / sizes.square() + noise / sizes;
  Eigen::ArrayXd total = ritz.rounding.array() + faintness + noise * ritz.thin_sensitivity;
  if (const WeightedTerm* rough = objective.roughness()) {
    total += rough->in_a * rough->term->diagonal().mean() * errors / a_size;
  }
  // W is not given out, so a stray part of w counts only through its length, in the second order.
  total += ((noise + hidden_) / sizes * a_size / objective.ridge()).square();
  return {total, faintness};
}

}  // namespace tcakit
