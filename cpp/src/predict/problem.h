#pragma once

#include <memory>

#include "base/budget.h"
#include "predict/ridge.h"
#include "predict/survey.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// What the model keeps of its input, wherever the rows are.
struct Description {
  PredictorInfo info;
  std::vector<std::string> feature_names;
  ClassNames class_names;
  RowVec means, deviations;  // of real targets, as they were given
};

// The description that follows from the options and these domains, once both are checked.
PredictorInfo checked_info(const PredictorOptions& options, bool classifies,
                           std::vector<std::int32_t> domains, const ClassNames& domain_names);

// What a classifier's fit and a regressor's share: checked input, known to fit in the budget.
class Problem {
 public:
  // `held_bytes` of the budget are already in use.
  Problem(const Context& context, Description description, Population population,
          const Budget& budget, double held_bytes);

  const Context& context() const { return context_; }
  const Examples& examples() const { return examples_; }
  const Columns& columns() const { return survey_.columns; }
  const PredictorOptions& options() const { return description_.info.options; }
  const Description& description() const { return description_; }

  Ridge fit(Rescaling rescaling, const ViewKernel& kernel, const LossWeights& weights,
            const RidgeSettings& settings) const;
  // A fit on the reference examples, with the columns as given or in common units.
  Ridge first_fit(const ViewKernel& kernel, const RidgeSettings& settings);
  // How many times a labelled target example should count, given a fit on the reference examples.
  double target_boost(const Ridge& reference_fit) const;

  // `intercepts` are as in Predictor, and `shares` as Model::class_shares.
  Model finish(std::vector<Scorer> scorers, const Mat& intercepts, const Mat& shares);

 private:
  const Context& context_;
  Description description_;
  Population population_;
  Examples examples_;
  Survey survey_;
};

Model classify(Problem& problem);
Model regress(Problem& problem);

}  // namespace tcakit::prediction
