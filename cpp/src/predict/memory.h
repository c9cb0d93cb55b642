#pragma once

// Upper bounds on a predictor's working memory, in bytes.

#include "predict/survey.h"

namespace tcakit::prediction {

// For finding the examples and surveying their columns.
double reading_bytes(TrainingSet& set);

// For the whole fit, whatever the survey may find.
double fit_bytes(const Context& context, TrainingSet& set, Index n_landmarks);

// For the steps after the survey. With reading_bytes, that is no more than the bound above.
double solving_bytes(const Context& context, const Examples& examples, const Survey& survey);

}  // namespace tcakit::prediction
