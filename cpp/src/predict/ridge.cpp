#include "predict/ridge.h"

#include <cmath>
#include <utility>

#include "base/check.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// The copies of a row are left out together, or they would predict each other. But in data with few
// distinct rows that would leave out the whole problem, so no more than this share of it goes.
constexpr double most_left_out = 0.05;
// The ridges run down from the features' whole variance in this many steps to a factor of ten.
constexpr double steps_per_decade = 2;
// Errors within this ratio count as equal, or rounding would choose among ridges that interpolate.
constexpr double equal_errors = 1.001;
// A leverage of 1 would divide a residual of 0 by 0.
constexpr double most_leverage = 1 - 1e-8;

// Weighted sums over the labelled examples: Σw·f, Σw·y, Σw·ffᵀ and Σw·fyᵀ.
struct LabelledSums {
  RowVec features, responses;
  Mat scatter, moment;
};

LabelledSums labelled_sums(const Context& context, const View& view, const Vec& weights) {
  const Examples& examples = view.examples();
  const Index width = view.sample().cols();
  LabelledSums sums{RowVec::Zero(width), RowVec::Zero(examples.width), Mat::Zero(width, width),
                    Mat::Zero(width, examples.width)};
  const auto add = [&](const ConstMatRef& features, Index first) {
    const auto part = weights.segment(first, features.rows());
    const Mat weighted = part.asDiagonal() * features;
    const Mat responses = examples.responses(first, features.rows());
    sums.features += part.transpose() * features;
    sums.responses += part.transpose() * responses;
    add_symmetric_product(context, weighted.transpose(), features, sums.scatter);
    add_product(context, weighted.transpose(), responses, sums.moment);
  };
  context.enter("sums");
  add(view.sample().topRows(examples.sampled_labelled), 0);
  for_each_block(context, examples.sampled, examples.other_labelled, view.block_rows(),
                 [&](Index first, Index size) {
                   const double done = real(first - examples.sampled);
                   const double total = real(examples.other_labelled);
                   context.cover(done / total, (done + real(size)) / total);
                   add(view.features(context, first, size), first);
                 });
  mirror(sums.scatter);
  return sums;
}

}  // namespace

LossWeights::LossWeights(const Examples& examples, double boost) : each(examples.weights) {
  Vec totals = Vec::Zero(examples.width);
  for (Index i = 0; i < examples.count(); ++i) {
    const bool is_reference = examples.groups[i] >= 0;
    if (!is_reference) each(i) *= examples.labels[i] < 0 ? 0 : boost;
    if (examples.labels[i] >= 0) totals(examples.labels[i]) += each(i);
  }
  for (Index i = 0; i < examples.count(); ++i) {
    if (examples.labels[i] >= 0) each(i) /= totals(examples.labels[i]);
  }
  each /= each.sum();

  const Index count = examples.sampled_labelled;
  const auto own = examples.weights.head(count).array();
  sampled = each.head(count).array() * (examples.stands_for.head(count).array() / own);
  // If every row has several copies, the fewest count as one, so a common factor changes nothing.
  const Vec one_copy = each.head(count).array() / (own / std::max(own.minCoeff(), 1.0)).max(1.0);
  left_out = each.head(count).cwiseMin(one_copy.cwiseMax(most_left_out));
}

Ridge::Ridge(const Context& context, std::shared_ptr<const View> view, const LossWeights& weights,
             const RidgeSettings& settings)
    : view_(std::move(view)) {
  LabelledSums sums = labelled_sums(context, *view_, weights.each);
  centre_ = sums.features;
  mean_response_ = sums.responses;
  sums.scatter.noalias() -= centre_.transpose() * centre_;
  sums.moment.noalias() -= centre_.transpose() * mean_response_;
  if (settings.graph_weight > 0) sums.scatter += settings.graph_weight * view_->roughness(context);

  context.enter("solve");
  EigenPairs pairs = largest_eigenpairs(context, sums.scatter, sums.scatter.rows());
  variances_ = pairs.values.cwiseMax(0);
  rotation_ = std::move(pairs.vectors);
  sample_ = product(context, view_->sample(), rotation_);
  sample_.rowwise() -= (centre_ * rotation_).eval();
  moment_ = product(context, rotation_.transpose(), sums.moment);
  responses_ = view_->examples().responses(0, weights.sampled.size()).rowwise() - mean_response_;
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
  intercept -= centre_ * on_features;
  return view_->scorer(context, on_features, intercept);
}

}  // namespace tcakit::prediction
