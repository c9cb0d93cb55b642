#pragma once

// Classifiers and regressors for a target domain. docs/predictors.md gives the method.

#include <cstdint>
#include <optional>
#include <vector>

#include "tcakit/fit.h"

namespace tcakit {

struct PredictorOptions {
  // The rows on which the kernel is taken. Time and memory grow with its square.
  Index n_landmarks = 1000;
  // Whether to bring the columns to one scale. Unset: if that predicts held-out labels better.
  std::optional<bool> scale_columns;
  // Classifier: weigh each class by the inverse of its share of the labelled rows, or of the
  // target where that is nearer to an even share.
  bool balanced = true;
  // Classifier: a further weight for each class, in the order of the classes' numbers.
  std::vector<double> class_weights;
  // Bytes of working memory. Unset: half of what the machine or container has free.
  std::optional<std::int64_t> max_memory;
  // Picks the landmarks and the sample of rows.
  std::uint64_t seed = 0;
};

// What a model that predicts knows, beyond what every model does.
struct PredictorInfo {
  bool classifies = true;
  PredictorOptions options;  // as given
  bool scaled_columns = false;
  // The fit's domains in increasing order, so the targets come first.
  std::vector<std::int32_t> domains;
  ClassNames domain_names;  // empty, or one for each
};

// A model of Dataset::classes. Model::predict gives its answers.
TCAKIT_API Model fit_classifier(const Dataset& data, const PredictorOptions& options = {},
                                const Runtime& runtime = {});

// A model of Dataset::targets.
TCAKIT_API Model fit_regressor(const Dataset& data, const PredictorOptions& options = {},
                               const Runtime& runtime = {});

}  // namespace tcakit
