#pragma once

#include <vector>

#include "kernel/mapping.h"
#include "predict/rescaling.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// One view's part of the scores.
struct Scorer {
  Rescaling rescaling;
  Mapping mapping;
};

// All that Model::predict needs. A row's scores are its domain's intercepts plus every scorer's.
struct Predictor {
  PredictorInfo info;
  Columns columns;
  std::vector<Scorer> scorers;
  // A row for each domain, and a last one for target rows of no named domain.
  Matrix intercepts;

  // `domains` is empty, or has each row's number as the fit was given it.
  Prediction predict(const Context& context, const Rows& rows, Span<std::int32_t> domains) const;
};

void check_predictor_options(const PredictorOptions& options);

}  // namespace tcakit::prediction
