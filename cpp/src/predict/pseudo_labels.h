#pragma once

#include <vector>

#include "predict/ridge.h"

namespace tcakit::prediction {

// A view's ridge, and how much its scores count in the sum.
struct Voter {
  const Ridge* ridge;
  double weight;
};

// A sum of the voters' scores, scaled to be the logits of equally common classes.
struct Vote {
  std::vector<Mat> weights;  // for each voter's ridge, scaled likewise
  Mat logits;                // of the sample
  Mat held_out;              // of its labelled examples, had each been left out
  double noise;              // the variance of a held-out score, before that scaling
};

// The vote with no class terms.
Vote plain_vote(const Context& context, const std::vector<Voter>& voters,
                const LossWeights& weights);

// The vote after rounds in which the targets' surest pseudo-labels give each class a term that
// pulls its means in the two domains together. `shares` has a row for each target.
Vote adapted_vote(const Context& context, const std::vector<Voter>& voters,
                  const LossWeights& weights, const Mat& shares);

}  // namespace tcakit::prediction
