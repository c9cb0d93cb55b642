#pragma once

// The two stages on a population, wherever its rows are.

#include <string>
#include <vector>

#include "base/budget.h"
#include "model/state.h"
#include "predict/predictor.h"

namespace tcakit::prediction {

// What a model keeps of its input, beside what it learns.
struct Description {
  PredictorInfo info;
  std::vector<std::string> feature_names, column_labels;
  ClassNames class_names;
};

// The examples of a fit. `held_bytes` of its budget are already in use.
struct Material {
  Population population;
  std::vector<Summary> targets;  // of the real targets, as they were given
  double held_bytes = 0;
};

// Learns the source, and adapts to each target.
Model fit_both_stages(const Context& context, Description description, Material material);

// Adapts a fitted predictor to a population of one target. `places` has the position of each of its
// classes or outputs among the description's.
Model adapt_again(const Context& context, const Predictor& fitted, const std::vector<Index>& places,
                  Description description, Material material);

}  // namespace tcakit::prediction
