#pragma once

// A regressor's answer as a mixture of several. All values are z-scores.

#include <vector>

#include "predict/ridge.h"

namespace tcakit::prediction {

// A ridge's answer for one E. Each target that has labels gets a level of its own from them.
struct Candidate {
  Candidate(const Context& context, const Ridge& ridge, const Mat& shifts);

  Scorer scorer;
  Mat intercepts;  // as Predictor::intercepts
  Mat residuals;   // held out, for the sample's labelled examples
};

struct Blend {
  std::vector<Scorer> scorers;
  Mat intercepts;
};

// The mixture with the least weighted held-out error (Breiman's stacked regressions, 1996).
Blend best_blend(const Context& context, std::vector<Candidate> candidates, const Vec& weights);

}  // namespace tcakit::prediction
