#pragma once

// Upper bounds on a predictor's working memory, in bytes.

#include "predict/survey.h"

namespace tcakit::prediction {

// For finding the examples and surveying their columns.
double reading_bytes(TrainingSet& set);

// For the whole fit, whatever the survey may find.
double fit_bytes(const Context& context, TrainingSet& set, Index n_landmarks);

// For the whole fit, which is then known to take no more than the bound above.
double fit_bytes(const Context& context, TrainingSet& set, const Examples& examples,
                 const Survey& survey);

}  // namespace tcakit::prediction
