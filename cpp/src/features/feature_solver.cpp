#include "features/feature_solver.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

// If the others leave less than this share of a feature's variance, the sums lose half its digits.
constexpr double dependent_share = 1e-7;

// The error of a sum of products, as a share of the sum of their squares.
constexpr double sum_rounding = 16 * epsilon;
// The same in single precision. Each block of rows has its own error, and these average out.
constexpr double rounded_sum_rounding = single_epsilon / 4;
// Rounding a landmark puts an error in its kernel with every row, which does not average out.
constexpr double rounded_landmark_error = single_epsilon / 8;

}  // namespace

Mat on_pivots(const Context& context, const PivotedCholesky& factor) {
  Mat combinations = factor.factor;
  if (combinations.size() > 0) solve_lower_transposed(context, factor.lower(), combinations);
  return combinations;
}

Spread::Spread(const Context& context, const FeatureMap& map, const Moments& moments)
    : context_(context), map_(map), moments_(moments) {
  const RowVec variances = moments.scatter.diagonal().cwiseMax(0);
  const bool mixed = map.recombined();
  row_mean_ = map.shift() + (mixed ? RowVec(moments.mean * map.backward()) : moments.mean);
  column_spreads_ =
      (mixed ? RowVec(variances * map.backward().cwiseAbs2()) : variances).cwiseSqrt();
  column_lengths_ =
      (column_spreads_.cwiseAbs2() + moments.count * row_mean_.cwiseAbs2()).cwiseSqrt();

  // The input's errors add up at random. Those of recombining it may all have one sign.
  const RowVec& lengths = column_lengths_;
  data_noise_ =
      mixed
          ? RowVec(map.precision() * (lengths.cwiseAbs2() * map.forward().cwiseAbs2()).cwiseSqrt() +
                   4 * epsilon * lengths * map.forward().cwiseAbs())
          : RowVec(map.precision() * lengths);
  factor_ = pivoted_cholesky(context, moments.scatter,
                             data_noise_.cwiseAbs2() + lost_share * variances.transpose());
}

Eigen::Array<bool, Eigen::Dynamic, 1> Spread::nearly_dependent() const {
  const Eigen::ArrayXd limits = dependent_share * moments_.scatter.diagonal();
  return factor_.left.array() < limits && data_noise_.array().square() < limits;
}

bool Spread::has_near_dependence() const { return nearly_dependent().any(); }

double Spread::hidden_variance() const {
  Vec hidden = nearly_dependent().select(lost_share * moments_.scatter.diagonal(), 0);
  hidden(factor_.pivots).setZero();
  return hidden.sum();
}

void Spread::separate(FeatureMap& map) const {
  const Index width = map.width();
  const PivotedCholesky clear =
      pivoted_cholesky(context_, moments_.scatter,
                       data_noise_.cwiseAbs2() + dependent_share * moments_.scatter.diagonal());
  Mat shared = Mat::Zero(width, width);
  shared(clear.pivots, all) = on_pivots(context_, clear);
  shared(all, clear.pivots).setZero();
  map.recombine(context_, Mat::Identity(width, width) - shared,
                Mat::Identity(width, width) + shared);
}

Mat Spread::components(const Rows& rows, Span<double> weights, const Mat& coordinates) const {
  Mat of_pivots = coordinates.bottomRows(rank());
  solve_lower_transposed(context_, factor_.lower(), of_pivots);
  Mat of_features = Mat::Zero(map_.width(), coordinates.cols());
  of_features(factor_.pivots, all) = of_pivots;
  const RowVec offset = coordinates.row(0) / std::sqrt(moments_.count) -
                        product(context_, moments_.mean, of_features);

  Mat result(rows.count(), coordinates.cols());
  parallel_blocks(context_, rows.count(), tile_size, [&](Index first, Index size, int) {
    Mat features(size, map_.width());
    map_.fill(context_.serial(), rows.slice(first, size), features);
    multiply(context_.serial(), features, of_features, result.middleRows(first, size));
    result.middleRows(first, size).rowwise() += offset;
  });
  scale_rows(context_, result, weights);
  return result;
}

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                             const Spread& spread)
    : context_(context),
      map_(map),
      whitens_(false),
      rank_(spread.rank()),
      hidden_(spread.hidden_variance()) {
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

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, Moments& sums,
                             KernelRemainder remainder)
    : context_(context),
      map_(map),
      whitens_(!map.recombined()),
      sum_rounding_(map.rounded_landmarks() ? rounded_sum_rounding : sum_rounding),
      remainder_(std::move(remainder)) {
  landmark_squares_ = sums.scatter.diagonal() + sums.count * sums.mean.cwiseAbs2().transpose();
  Mat scatter = whitened_square(std::exchange(sums.scatter, {}));
  const RowVec mean = whitened_mean(sums);
  total_ = std::pow(sums.count, 2) * mean.squaredNorm();
  trace_ = scatter.trace() + total_ / sums.count;

  // Whitening divides the errors of the kernel's values, and of any sums before it, by L's
  // diagonal.
  Vec floors =
      sums.count * (sum_rounding * map.landmark_kernel().diagonal()(map.pivots())).cwiseAbs2();
  if (whitens_) floors += sum_rounding_ * landmark_squares_(map.pivots());
  floors =
      floors.cwiseQuotient(map.lower().diagonal().cwiseAbs2()) + lost_share * scatter.diagonal();
  const PivotedCholesky spread = pivoted_cholesky(context, std::move(scatter), floors);
  rank_ = spread.factor.rows();
  // A direction that is left out has a share of K like that of a redundant landmark, at most.
  if (rank_ < map.shift().size()) hidden_ = redundant_landmark * trace_ / real(map.shift().size());
  moments_.count = sums.count;
  adopt(spread.factor, mean);
}

FeatureSolver::FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                             const Mat& factor, double trace, KernelRemainder remainder)
    : context_(context),
      map_(map),
      whitens_(!map.recombined()),
      landmark_squares_(Vec::Zero(map.width())),
      rank_(factor.rows()),
      remainder_(std::move(remainder)),
      trace_(trace) {
  const RowVec mean = whitened_mean(sums);
  total_ = std::pow(sums.count, 2) * mean.squaredNorm();
  moments_.count = sums.count;
  adopt(factor, mean);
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
  return whitens_ ? map_.whitened_kernel(context_, sums) : sums;
}

RowVec FeatureSolver::whitened_mean(const Moments& sums) const {
  return whitened(sums.mean) + map_.whitened_kernel(context_, map_.shift());
}

// W = SΦa, where θμa is B u − θ(A − μ)u for the weights u that give the embedding.
Mat FeatureSolver::vector_weights(const Moments& sums, const Objective& objective,
                                  const RitzPairs& ritz, const Mat& u) const {
  const auto factor = basis_.bottomRows(rank_);
  Mat a = objective.scatter() * product(context_, factor.transpose(), product(context_, factor, u));
  for (const WeightedTerm& part : objective.terms()) {
    if (part.term->shape() != Term::Shape::thin) continue;
    const Moment& given = sums.of_terms.at(part.term);
    const Mat rows =
        part.term
            ->thin_rows(context_, {whitened(given.values), given.totals, given.squares},
                        whitened_mean(sums), sums.count)
            .values;
    const Vec factors = part.in_b - part.in_a * ritz.values.array();
    add_product(context_, rows.transpose(), Mat(ritz.thin.at(part.term) * factors.asDiagonal()), a);
  }
  scale_columns(a, (objective.ridge() * ritz.values).cwiseInverse().transpose());
  // That magnifies u's rounding along the leading directions. So a is corrected until M a = c.
  const Mat gram = symmetric_product(context_, basis_, basis_.transpose());
  const PivotedCholesky root =
      pivoted_cholesky(context_, gram, 1e-10 * gram.diagonal().array() + epsilon * gram.trace());
  Mat missed = Mat(ritz.coefficients - product(context_, basis_, a))(root.pivots, all);
  solve_lower(context_, root.lower(), missed);
  solve_lower_transposed(context_, root.lower(), missed);
  add_product(context_, Mat(basis_(root.pivots, all)).transpose(), missed, a);
  return a;
}

Mat FeatureSolver::scatter_along(const Mat& points) const {
  const Mat images = on_basis(points).rightCols(rank_);
  return symmetric_product(context_, images, images.transpose());
}

Mat FeatureSolver::whitened_square(const Mat& square) const {
  if (!whitens_) return square;
  Mat result = square(map_.pivots(), map_.pivots());
  whiten(context_, map_.lower(), result);
  mirror(result);
  return result;
}

Mat FeatureSolver::on_basis(const Mat& sums) const {
  return basis_.size() == 0 ? sums : product(context_, sums, basis_.transpose());
}

FeatureSolution FeatureSolver::solve(const Moments& sums, const Objective& objective,
                                     const Request& request, bool with_vectors) {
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
  Mat u, a;
  if (!map_.has_landmarks()) {
    const double norm =
        std::sqrt(moments_.scatter.trace() + moments_.count * moments_.mean.squaredNorm());
    ritz.uncertainty.noise = 16 * epsilon * norm + hidden_;
    rounding = rounding_of(context_, moments_, objective, ritz);
  } else {
    if ((with_vectors || remainder_.check_roots.size() > 0) && ritz.count() > 0) {
      u = weights;
      a = vector_weights(sums, objective, ritz, weights);
    }
    weights = map_.kernel_weights(context_, std::move(weights));
    rounding = landmark_rounding(objective, ritz, weights, u, a);
  }
  Solution solution{ritz.values, ritz.energies, {}, {}, 0, std::move(rounding), !ritz.cut_short};
  // Under any other kernel, the last directions that the landmarks give are always near rounding.
  if (is_dot_kernel(map_.kernel().type)) {
    // Centring takes one off the landmarks' rank only if their span holds a constant.
    const Index rank = map_.has_landmarks() ? map_.shift().size() - 1 : rank_;
    solution.judge_count(objective, request.count, rank);
    if (map_.has_landmarks() && solution.count() < request.count) solution.surely_complete = false;
    if (map_.loses_features()) solution.rounding.total.setOnes();
  }
  return {std::move(solution), c, std::move(weights), std::move(u), std::move(a),
          std::move(ritz.thin)};
}

Rounding FeatureSolver::landmark_rounding(const Objective& objective, const RitzPairs& ritz,
                                          const Mat& weights, const Mat& u, const Mat& a) const {
  const Eigen::ArrayXd sizes = sizes_of(context_, moments_, ritz);
  const Eigen::ArrayXd a_size = ritz.energies.array() / ritz.values.array();
  // The error that the sums put in ‖Hz‖². A square term magnifies it by about its diagonal.
  const Mat summed = whitens_ ? weights : product(context_, basis_.transpose(), ritz.coefficients);
  // Where that error has swamped whole directions, it was measured to be up to 64 times as large.
  const double share = sum_rounding_ * (whitens_ && !resolves_all() ? 64 : 1);
  const Eigen::ArrayXd errors =
      share * Vec(summed.cwiseAbs2().transpose() * landmark_squares_).array();
  // Each of the kernel's values is rounded too, by a share of its mean diagonal.
  const double noise = 4 * epsilon * trace_;
  const Eigen::ArrayXd spreads = column_norms(weights).transpose() / std::sqrt(moments_.count);
  const Index checked = remainder_.check_roots.size();
  const double unknown = checked > 0 ? 0 : remainder_.norm;
  Eigen::ArrayXd faintness = errors / sizes.square() + (noise * (1 + spreads) + unknown) / sizes;
  if (checked > 0 && ritz.count() > 0) {
    // What the checked rows' own features add to z and to w on those rows is what the other pivots
    // miss there.
    const Mat own =
        remainder_.check_roots.asDiagonal() * map_.lower().bottomRightCorner(checked, checked);
    const auto missed = [&](const Mat& on_features) -> Eigen::ArrayXd {
      return column_norms(product(context_, own, on_features.bottomRows(checked))).transpose();
    };
    faintness += (missed(u) / sizes).max(missed(a));
  }
  Eigen::ArrayXd total =
      ritz.rounding.array() + faintness + (noise + unknown) * ritz.thin_sensitivity;
  if (map_.rounded_landmarks()) total += rounded_landmark_error * moments_.count * spreads / sizes;
  if (const WeightedTerm* rough = objective.roughness()) {
    total += rough->in_a * rough->term->diagonal().mean() * errors / a_size;
  }
  // W is not given out, so a stray part of w counts only through its length, in the second order.
  total += ((noise + hidden_) / sizes * a_size / objective.ridge()).square();
  return {total, faintness};
}

}  // namespace tcakit
