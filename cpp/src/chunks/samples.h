#pragma once

// The rows that an embedding's fit takes from the chunks: those that it would draw in memory.

#include "population/strata.h"

namespace tcakit {

struct Drawn {
  Picked picked;
  Rows rows{MatrixView()};

  std::vector<double> weights() const {
    std::vector<double> found;
    found.reserve(picked.examples.size());
    for (const Picked::Example& example : picked.examples) found.push_back(example.weight);
    return found;
  }
};

// Rows of the chunks, which the population holds.
struct Samples {
  Drawn landmarks, for_gamma, references, for_clusters;
  Index rows_with_weight = 0;
};

// X is read once for all the samples.
Samples draw_samples(Population& population, const Options& options, bool has_landmarks);

}  // namespace tcakit
