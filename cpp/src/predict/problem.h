#pragma once

#include <memory>

#include "base/budget.h"
#include "predict/ridge.h"
#include "predict/survey.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// What a classifier's fit and a regressor's share: checked input, known to fit in the budget.
class Problem {
 public:
  Problem(const Context& context, const Dataset& data, const PredictorOptions& options,
          bool classifies);

  const Context& context() const { return context_; }
  const Examples& examples() const { return examples_; }
  const Columns& columns() const { return survey_.columns; }
  const PredictorOptions& options() const { return info_.options; }
  const Labels& labels() { return set_.labels(); }

  Ridge fit(Rescaling rescaling, const ViewKernel& kernel, const LossWeights& weights,
            const RidgeSettings& settings) const;
  // A fit on the reference examples, with the columns as given or in common units.
  Ridge first_fit(const ViewKernel& kernel, const RidgeSettings& settings);
  // How many times a labelled target example should count, given a fit on the reference examples.
  double target_boost(const Ridge& reference_fit) const;

  // `intercepts` are as in Predictor, and `shares` as Model::class_shares.
  Model finish(std::vector<Scorer> scorers, const Mat& intercepts, const Mat& shares);

 private:
  Examples examples_within_budget();

  const Context& context_;
  PredictorInfo info_;
  TrainingSet set_;
  Budget budget_;
  Examples examples_;
  Survey survey_;
};

}  // namespace tcakit::prediction
