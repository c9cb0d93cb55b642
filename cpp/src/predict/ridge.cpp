#include "predict/ridge.h"

#include <cmath>
#include <utility>

#include "base/check.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// The ridges run down from the features' whole variance in this many steps to a factor of ten.
constexpr double steps_per_decade = 2;
// Errors within this ratio count as equal, or rounding would choose among ridges that interpolate.
constexpr double equal_errors = 1.001;
// A leverage of 1 would divide a residual of 0 by 0.
constexpr double most_leverage = 1 - 1e-8;

}  // namespace

Ridge::Ridge(const Context& context, const std::shared_ptr<const View>& view,
             const LossWeights& weights, const RidgeSettings& settings)
    : Ridge(context, view, labelled_sums(context, *view, weights), weights, settings) {}

Ridge::Ridge(const Context& context, const Ridge& earlier, const LossWeights& weights,
             const RidgeSettings& settings)
    : Ridge(context, earlier.view_,
            weights.factors == earlier.loss_factors_
                ? earlier.sums_
                : labelled_sums(context, *earlier.view_, weights),
            weights, settings) {}

Ridge::Ridge(const Context& context, std::shared_ptr<const View> view, LabelledSums sums,
             const LossWeights& weights, const RidgeSettings& settings)
    : view_(std::move(view)), loss_factors_(weights.factors), sums_(std::move(sums)) {
  const RowVec& centre = sums_.features;
  Mat scatter = sums_.scatter;
  scatter.noalias() -= centre.transpose() * centre;
  if (settings.graph_weight > 0) scatter += settings.graph_weight * view_->roughness(context);

  context.enter("solve");
  EigenPairs pairs = largest_eigenpairs(context, scatter, scatter.rows());
  variances_ = pairs.values.cwiseMax(0);
  rotation_ = std::move(pairs.vectors);
  sample_ = product(context, view_->sample(), rotation_);
  sample_.rowwise() -= (centre * rotation_).eval();
  moment_ = product(context, rotation_.transpose(),
                    Mat(sums_.moment - centre.transpose() * mean_response()));
  responses_ = sample_responses(view_->examples()).rowwise() - mean_response();
  choose_ridge(context, weights, settings);
}

void Ridge::choose_ridge(const Context& context, const LossWeights& weights,
                         const RidgeSettings& settings) {
  const Index steps = std::lround(-steps_per_decade * std::log10(settings.smallest_ridge)) + 1;
  const auto ridge_at = [](Index step) { return std::pow(10, -real(step) / steps_per_decade); };
  const auto labelled = sample_.topRows(responses_.rows());
  Mat inverses(variances_.size(), steps);
  for (Index s = 0; s < steps; ++s) inverses.col(s) = (variances_.array() + ridge_at(s)).inverse();
  const Mat distances = product(context, Mat(labelled.cwiseAbs2()), inverses);
  const auto use = [&](Index step) {
    ridge_ = ridge_at(step);
    // hᵢ = wᵢ (1 + fᵢᵀA⁻¹fᵢ), where the 1 is the intercept's part.
    leverages_ = (weights.left_out.array() * (1 + distances.col(step).array())).min(most_leverage);
  };

  const double variance = weights.sampled.dot(responses_.rowwise().squaredNorm()) + epsilon;
  Vec errors(steps);
  for (Index s = 0; s < steps; ++s) {
    use(s);
    const Mat residuals = held_out_residuals(product(context, labelled, solve(context)));
    errors(s) = weights.sampled.dot(residuals.rowwise().squaredNorm()) / variance;
  }
  Index chosen = 0;
  while (errors(chosen) > equal_errors * errors.minCoeff() + settings.tolerance) ++chosen;
  use(chosen);
  error_ = errors(chosen);
}

Mat Ridge::solve(const Context& context, const Mat& shifts) const {
  const Vec inverse = (variances_.array() + ridge_).inverse();
  Mat weights = inverse.asDiagonal() * moment_;
  if (shifts.rows() == 0) return weights;
  // Woodbury: W ← W − A⁻¹Eᵀ (I + E A⁻¹ Eᵀ)⁻¹ E W.
  const Mat reach = inverse.asDiagonal() * shifts.transpose();
  Mat lower = product(context, shifts, reach);
  // The second term keeps the sum definite where rounding would swallow the identity.
  lower.diagonal().array() += 1 + real(lower.rows()) * epsilon * lower.trace();
  require(cholesky(context, lower), "the shift between the domains overflows; scale X down");
  Mat pull = product(context, shifts, weights);
  solve_lower(context, lower, pull);
  solve_lower_transposed(context, lower, pull);
  add_product(context, reach, pull, weights, -1);
  return weights;
}

Mat Ridge::scores(const Context& context, const Mat& weights) const {
  return product(context, sample_, weights);
}

Mat Ridge::held_out_residuals(const Mat& scores) const {
  const Vec growth = (1 - leverages_.array()).inverse();
  return growth.asDiagonal() * (responses_ - scores.topRows(responses_.rows()));
}

Scorer Ridge::scorer(const Context& context, const Mat& weights, RowVec& intercept) const {
  const Mat on_features = product(context, rotation_, weights);
  intercept -= sums_.features * on_features;
  return view_->scorer(context, on_features, intercept);
}

}  // namespace tcakit::prediction
