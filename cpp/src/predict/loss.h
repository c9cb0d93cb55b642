#pragma once

// The squared error over all labelled examples, as sums whose size does not grow with them.

#include <vector>

#include "predict/view.h"

namespace tcakit::prediction {

// How much each example counts in the squared error. These weights sum to 1.
struct LossWeights {
  // Labelled target examples count `boost` times; with 0, only the reference examples count.
  // Classes then get equal totals.
  LossWeights(const Examples& examples, double boost);

  Mat factors;   // of an example's own weight, laid out as Examples::label_weights
  Vec sampled;   // for the sample's labelled examples, with those that they stand for
  Vec left_out;  // what a held-out score of each of those leaves out
};

// Weighted sums over the labelled examples: Σw·f, Σw·y, Σw·ffᵀ and Σw·fyᵀ.
struct LabelledSums {
  LabelledSums() = default;
  LabelledSums(Index n_features, Index n_responses);

  void fields(Message& message) { message(features, responses, scatter, moment); }
  // Only the lower triangle of the scatter is summed.
  void add(const Context& context, const ConstMatRef& rows, const Mat& wanted, const Vec& weights);
  LabelledSums& operator+=(const LabelledSums& other);

  RowVec features, responses;
  Mat scatter, moment;
};

struct SumLabelled : Asking<Topic::labelled_sums, LabelledSums> {
  ViewRecipe view;
  Mat factors;                 // as in LossWeights
  std::vector<Index> skipped;  // the examples' numbers, in increasing order

  void fields(Message& message) { message(view, factors, skipped); }
  Answer answer(const Context& context, const Portion& portion) const;
};

LabelledSums labelled_sums(const Context& context, const View& view, const LossWeights& weights);

// What the sample's labelled examples should score.
Mat sample_responses(const Examples& examples);

}  // namespace tcakit::prediction
