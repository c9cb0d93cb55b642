
#include "base/random.h"
#include "features/feature_solver.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// The reduced problem from factors of A and B, which are never formed. It follows the tangent
// algorithm (Drmač, SIAM Journal on Numerical Analysis 35, 1998): each step errs little beside each
// column, so θ may span any range.

// B = gainᵀ gain − lossᵀ loss, and A = costᵀ cost + ridge · I.
struct FactorPencil {
  Mat gain, loss, cost;
  double ridge;
};

// The pairs of B c = θ A c with the largest positive θ, scaled so that cᵀAc = 1.
EigenPairs solve_factors(const Context& context, const FactorPencil& pencil, Index count) {
  const Index size = pencil.cost.cols();
  Mat cost = pencil.cost;
  append_rows(cost, std::sqrt(pencil.ridge) * Mat::Identity(size, size));
  const PivotedQr factored(context, std::move(cost));
  const Mat lower = factored.r().transpose();

  // With A = L Lᵀ, the problem becomes that of L⁻¹ B L⁻ᵀ, whose factors are L⁻¹ times B's.
  const auto whitened = [&](const Mat& factor) {
    Mat columns = factor(all, factored.order()).transpose();
    if (columns.size() > 0) solve_lower(context, lower, columns);
    return columns;
  };
  EigenPairs pairs =
      jacobi_eigenpairs(context, whitened(pencil.gain), whitened(pencil.loss), count);
  if (pairs.values.size() == 0) return pairs;
  solve_lower_transposed(context, lower, pairs.vectors);
  Mat vectors(size, pairs.vectors.cols());
  vectors(factored.order(), all) = pairs.vectors;
  pairs.vectors = std::move(vectors);
  return pairs;
}

// Shares of a column's length: the usual error of a sum over it, and the most that can be one.
constexpr double usual_error = 4 * epsilon;
constexpr double largest_error = 256 * epsilon;
// A vector's error counts in full unless another θ is within this share of its own.
constexpr double near_tie = 0.01;

// The orthonormal V of spread.h, cut down to the range of K and turned so that P's columns fall in
// size. Then P = X · weights for the rows X.
struct GradedBasis {
  Mat turn;  // from the new coordinates to V's
  Mat weights;
};

// The rows, with entry (i, j) moved at random by up to `error` times the lengths of its two
// factors.
Mat moved(ThinRows rows, const RowVec& spreads, double error) {
  Random random(rows.values.rows());
  for (Index i = 0; i < rows.values.rows() && error > 0; ++i) {
    for (Index j = 0; j < rows.values.cols(); ++j) {
      double& value = rows.values(i, j);
      value += error * random.symmetric() * (rows.lengths(i) * spreads(j) + std::abs(value));
    }
  }
  return std::move(rows.values);
}

class FactorSolver {
 public:
  FactorSolver(const Context& context, const FeatureMap& map, const Moments& sums,
               const Spread& spread, const Objective& objective)
      : context_(context),
        map_(map),
        sums_(sums),
        spread_(spread),
        objective_(objective),
        scatter_(on_columns(spread.factor().factor)),
        basis_(graded_basis()) {}

  FeatureSolution solve(Index count) const {
    // One more pair shows how near the last is to a tie.
    const Index asked = std::min(count + 1, spread_.rank());
    const EigenPairs pairs = solve_factors(context_, pencil(0), asked);
    const Index found = std::min(count, pairs.values.size());
    const Vec lengths = pairs.vectors.leftCols(found).colwise().stableNorm();
    const Mat c = pairs.vectors.leftCols(found) * lengths.cwiseInverse().asDiagonal();
    Solution solution;
    solution.values = pairs.values.head(found);
    solution.energies = solution.values.cwiseQuotient(lengths.cwiseAbs2());
    solution.judge_count(objective_, count, spread_.rank());
    Mat weights = product(context_, basis_.weights, c);
    const EigenPairs again = solve_factors(context_, pencil(usual_error), asked);
    solution.rounding.total =
        differences(pairs, again).head(found) + errors_of_sums(solution, weights);
    solution.rounding.faintness.setZero(found);
    return {std::move(solution), product(context_, basis_.turn, c), std::move(weights)};
  }

 private:
  // Carries rows of sums from the map's features to X's columns.
  Mat on_columns(const Mat& sums) const {
    return map_.recombined() ? product(context_, sums, map_.backward()) : sums;
  }

  RowVec feature_mean() const {
    return map_.recombined() ? RowVec(map_.shift() * map_.forward() + sums_.mean)
                             : spread_.row_mean();
  }

  // Whether some combination of the features is a constant other than 0, so that K's range holds 1.
  bool spans_constant() const {
    const std::vector<Index>& pivots = spread_.factor().pivots;
    const Mat combinations = on_pivots(context_, spread_.factor());
    const RowVec mean = std::sqrt(sums_.count) * feature_mean();
    RowVec constants = mean - mean(pivots) * combinations;
    constants(pivots).setZero();
    // The combinations come from a Gram matrix, and may have lost this share.
    constexpr double combination_error = 1e-10;
    const RowVec noise = 4 * spread_.data_noise().transpose();
    const RowVec floors = noise + (noise(pivots) + combination_error * mean(pivots).cwiseAbs()) *
                                      combinations.cwiseAbs();
    return (constants.array().abs() > floors.array()).any();
  }

  bool depends_on_mean() const {
    const auto& terms = objective_.terms();
    return std::any_of(terms.begin(), terms.end(), [this](const WeightedTerm& part) {
      return part.term->shape() == Term::Shape::thin && thin_rows(part.term).with_mean;
    });
  }

  // A basis for all of K's range. For the primal kernel w itself is the weights, and `turn` is
  // empty.
  GradedBasis range_basis() const {
    const double root = std::sqrt(sums_.count);
    Mat stacked = root * spread_.row_mean();
    append_rows(stacked, scatter_);
    Mat range = Mat::Identity(stacked.rows(), stacked.rows());
    if (!spans_constant()) {
      Mat features = root * feature_mean();
      append_rows(features, spread_.factor().factor);
      range = PivotedQr(context_, features(all, spread_.factor().pivots)).basis(context_);
      stacked = product(context_, range.transpose(), stacked);
    }
    if (map_.kernel().type != KernelType::primal) {
      const PivotedQr graded(context_, std::move(stacked));
      return {product(context_, range, graded.basis(context_)), graded.coordinates().transpose()};
    }
    Mat span = stacked.rows() == stacked.cols()
                   ? Mat(Mat::Identity(stacked.cols(), stacked.cols()))
                   : PivotedQr(context_, stacked.transpose()).basis(context_);
    return {Mat(0, span.cols()), std::move(span)};
  }

  // A direction whose z is constant neither gains nor costs, so the ridge keeps it out of every
  // component. Rounding in a large penalty would let it in, so it is left out of the basis.
  GradedBasis graded_basis() const {
    GradedBasis basis = range_basis();
    if (basis.weights.cols() == spread_.rank() || depends_on_mean()) return basis;
    const Mat images = product(context_, scatter_, basis.weights);
    const Mat varying = PivotedQr(context_, images.transpose()).basis(context_);
    return {product(context_, basis.turn, varying), product(context_, basis.weights, varying)};
  }

  // Each entry of each factor is moved by up to `error` times the length of what it sums.
  FactorPencil pencil(double error) const {
    return {factor_of(&WeightedTerm::in_b, 1, error), factor_of(&WeightedTerm::in_b, -1, error),
            factor_of(&WeightedTerm::in_a, 1, error), objective_.ridge()};
  }

  // The stacked factors of the terms whose weight on one side has this sign.
  Mat factor_of(double WeightedTerm::* side, double sign, double error) const {
    Mat factor(0, map_.cols());
    ThinRows thin{factor, {}};
    for (const WeightedTerm& part : objective_.terms()) {
      if (sign * (part.*side) <= 0 || part.term->shape() == Term::Shape::identity) continue;
      const double root = std::sqrt(sign * (part.*side));
      if (part.term->shape() == Term::Shape::thin) {
        const ThinRows rows = thin_rows(part.term);
        append_rows(thin.values, root * rows.values);
        append_entries(thin.lengths, root * rows.lengths);
      } else {
        const Mat rows = part.term->has_moment() ? square_factor(part.term) : scatter_;
        append_rows(factor,
                    root * moved({rows, Vec::Ones(rows.rows())}, column_norms(rows), error));
      }
    }
    // What rounding leaves of a row that depends on the others would be one more penalty.
    const RowVec& spreads = spread_.column_spreads();
    append_rows(factor, independent_rows(context_, moved(thin, spreads, error),
                                         {thin.lengths, largest_error * spreads.transpose()}));
    return on_basis(factor);
  }

  Mat on_basis(const Mat& rows) const { return product(context_, rows, basis_.weights); }

  ThinRows thin_rows(const TermPtr& term) const {
    const Moment& moment = sums_.of_terms.at(term);
    return term->thin_rows(context_, {on_columns(moment.values), moment.totals, moment.squares},
                           spread_.row_mean(), sums_.count);
  }

  Mat square_factor(const TermPtr& term) const {
    const Mat& square = sums_.square(term);
    return on_columns(pivoted_cholesky(context_, square, usual_error * square.diagonal()).factor);
  }

  // How far each pair's θ, w and centred z moved.
  Vec differences(const EigenPairs& pairs, const EigenPairs& again) const {
    const Mat images = on_basis(scatter_);
    const auto distance = [](const Vec& a, const Vec& b) {
      const Vec x = a.stableNormalized();
      const Vec y = b.stableNormalized();
      return std::min((x - y).norm(), (x + y).norm());
    };
    const Vec& values = pairs.values;
    Vec errors = Vec::Ones(values.size());
    for (Index j = 0; j < std::min(values.size(), again.values.size()); ++j) {
      const Vec a = pairs.vectors.col(j);
      const Vec b = again.vectors.col(j);
      double gap = near_tie;
      if (j > 0) gap = std::min(gap, 1 - values(j) / values(j - 1));
      if (j + 1 < values.size()) gap = std::min(gap, 1 - values(j + 1) / values(j));
      const double size_change =
          (images * b).stableNorm() / b.stableNorm() / ((images * a).stableNorm() / a.stableNorm());
      const double turn =
          distance(a, b) + distance(images * a, images * b) + std::abs(size_change - 1);
      errors(j) = std::abs(again.values(j) / values(j) - 1) + gap / near_tie * turn;
    }
    return errors;
  }

  // The errors that moving the factors does not show: those of the Gram matrices that they came
  // from, of what those may have hidden, and of the product with the rows that gives z.
  Vec errors_of_sums(const Solution& solution, const Mat& weights) const {
    Mat centred = product(context_, scatter_, weights);
    const Eigen::ArrayXd sizes = column_norms(centred).transpose();
    Eigen::ArrayXd errors =
        epsilon * (weights.cwiseAbs().transpose() * spread_.column_lengths().transpose()).array() /
        sizes;
    const double hidden = spread_.hidden_variance();
    errors += (map_.kernel().type == KernelType::primal ? std::sqrt(hidden) : hidden) / sizes;

    const auto gram_errors = [](const Mat& coefficients, const Vec& diagonal) -> Eigen::ArrayXd {
      return usual_error * Vec(coefficients.cwiseAbs2().transpose() * diagonal).array();
    };
    if (centred.size() > 0) solve_lower_transposed(context_, spread_.factor().lower(), centred);
    errors +=
        gram_errors(centred, sums_.scatter.diagonal()(spread_.factor().pivots)) / sizes.square();
    if (const WeightedTerm* rough = objective_.roughness()) {
      const Mat of_features =
          map_.recombined() ? product(context_, map_.backward(), weights) : weights;
      errors += rough->in_a * gram_errors(of_features, sums_.square(rough->term).diagonal()) *
                solution.values.array() / solution.energies.array();
    }
    return errors;
  }

  const Context& context_;
  const FeatureMap& map_;
  const Moments& sums_;
  const Spread& spread_;
  const Objective& objective_;
  Mat scatter_;  // R, on X's columns
  GradedBasis basis_;
};

}  // namespace

FeatureSolution solve_by_factors(const Context& context, const FeatureMap& map, const Moments& sums,
                                 const Spread& spread, const Objective& objective, Index count) {
  if (spread.rank() == 0) return {};
  return FactorSolver(context, map, sums, spread, objective).solve(count);
}

double factor_solver_bytes(Index width, Index cols) {
  return 8 * real(width + 1) * real(18 * (width + 1) + 10 * cols);
}

}  // namespace tcakit
