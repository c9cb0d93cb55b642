#pragma once

// Upper bounds on a predictor's working memory, in bytes.

#include "population/strata.h"
#include "predict/encoding.h"
#include "predict/tuning.h"

namespace tcakit::prediction {

struct FitSizes {
  Shape shape;
  Index sampled;  // the most examples in a sample
  Index landmarks;
  Index features;
  Index widest_row;  // in values that are not 0
  bool mostly_zero;
};

// For finding the examples among a set's rows.
double reading_bytes(TrainingSet& set);

// For looking at a sample's cells, and for the whole of both stages.
double survey_bytes(const FitSizes& sizes);
double stages_bytes(const Context& context, const FitSizes& sizes);

// The sizes of the costliest fit of these rows, whatever their survey may find.
FitSizes largest_sizes(const Context& context, TrainingSet& set, Index n_landmarks, Index n_levels);

// The most examples that a sample of these strata holds.
Index sample_bound(const std::vector<Stratum>& strata, Index n_landmarks);

Index widest_row(const Context& context, const Rows& rows);

}  // namespace tcakit::prediction
