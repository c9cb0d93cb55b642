#pragma once

#include <memory>

#include "predict/loss.h"

namespace tcakit::prediction {

struct RidgeSettings {
  double graph_weight;
  double smallest_ridge;
  // The ridge is the largest whose held-out error is within this of the least, as a share of the
  // responses' variance. A smoother predictor travels better.
  double tolerance;
};

// Minimises Σ wᵢ‖yᵢ − Wᵀfᵢ − b‖² + ρ·tr(WᵀRW) + η‖W‖² + ‖EW‖² on a view, for any E. R is the view's
// roughness, and η is chosen by leave-one-out. All of it is held in coordinates where the first
// three terms are diagonal, so that a new E costs little.
class Ridge {
 public:
  Ridge(const Context& context, const std::shared_ptr<const View>& view, const LossWeights& weights,
        const RidgeSettings& settings);
  // On the same view as an earlier ridge. If the weights are the same too, no row is read again.
  Ridge(const Context& context, const Ridge& earlier, const LossWeights& weights,
        const RidgeSettings& settings);

  const View& view() const { return *view_; }
  const std::shared_ptr<const View>& shared_view() const { return view_; }
  // The sample's features, centred and in these coordinates.
  const Mat& sample() const { return sample_; }
  // Along each coordinate, before the ridge.
  const Vec& variances() const { return variances_; }
  double ridge() const { return ridge_; }
  // The held-out error without E, as a share of the responses' variance.
  double error() const { return error_; }

  // W, where each row of `shifts` is a row of E.
  Mat solve(const Context& context, const Mat& shifts = {}) const;
  // The sample's scores, less the mean response.
  Mat scores(const Context& context, const Mat& weights) const;
  // Response minus score for each labelled example of the sample, had it been left out of the fit.
  Mat held_out_residuals(const Mat& scores) const;
  // The same scores as a function of a new row.
  Scorer scorer(const Context& context, const Mat& weights, RowVec& intercept) const;

  const RowVec& mean_response() const { return sums_.responses; }
  const Mat& centred_responses() const { return responses_; }

 private:
  Ridge(const Context& context, std::shared_ptr<const View> view, LabelledSums sums,
        const LossWeights& weights, const RidgeSettings& settings);
  void choose_ridge(const Context& context, const LossWeights& weights,
                    const RidgeSettings& settings);

  std::shared_ptr<const View> view_;
  Mat loss_factors_;
  LabelledSums sums_;
  Mat rotation_, sample_, responses_, moment_;
  Vec variances_, leverages_;
  double ridge_ = 0, error_ = 0;
};

}  // namespace tcakit::prediction
