#pragma once

#include <cstdint>
#include <vector>

#include "population/strata.h"

namespace tcakit::prediction {

// A sample of bounded size from some strata of a population, with its labelled examples first. It
// serves every step but the sums over labelled rows, for which the population is asked.
//
// Rows that are equal in features, domain and label are one example with the sum of their weights,
// so a whole-number weight is the same as repeating the row.
struct Examples : Portion {
  // Up to `places` examples have labels, and as many have none. The population must outlive them,
  // and must fetch no other rows meanwhile.
  Examples(Population& everyone, const std::vector<Stratum>& strata, Index places,
           std::uint64_t seed);

  Index labelled() const { return length(labelled_numbers); }
  // What the labelled examples should score.
  Mat responses() const;

  // Of the strata as a whole.
  const Population& population;
  std::vector<std::uint8_t> has_domain;
  Index population_labelled = 0;
  RowVec label_weights, label_counts;  // for each class, or one entry for real targets

  // Of the sample.
  std::vector<Index> labelled_numbers;  // in increasing order
  Vec stands_for;                       // the weight that each example represents
};

}  // namespace tcakit::prediction
