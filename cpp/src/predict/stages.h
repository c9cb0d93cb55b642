#pragma once

// The two stages on a population, wherever its rows are.

#include "base/machine.h"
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
struct FitData {
  Population population;
  std::vector<Summary> targets;  // of the real targets, as they were given
  double held_bytes = 0;
};

// Learns the source, and adapts to each target.
Model fit_both_stages(const Context& context, Description description, FitData fit_data);

// Adapts a fitted predictor to a population of one target. `places` has the position of each of its
// classes or outputs among the description's.
Model adapt_again(const Context& context, const Predictor& fitted, const std::vector<Index>& places,
                  Description description, FitData fit_data);

// Model::for_domain and for_chunked_domain.
Model for_domain(const Model& model, const MatrixView& X, const NewDomain& known,
                 const Runtime& runtime);
Model for_domain(const Model& model, const ChunkedDataset& data,
                 const std::optional<PredictorOptions>& options, const Runtime& runtime);

// Upper bounds on a predictor's working memory, in bytes.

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
double analysis_bytes(const FitSizes& sizes);
double stages_bytes(const Context& context, const FitSizes& sizes);

// The sizes of the costliest fit of these rows, whatever their analysis may find.
FitSizes largest_sizes(const Context& context, TrainingSet& set, Index n_landmarks, Index n_levels);

// The most examples that a sample of these strata holds.
Index sample_bound(const std::vector<Stratum>& strata, Index n_landmarks);

Index widest_row(const Context& context, const Rows& rows);

}  // namespace tcakit::prediction
