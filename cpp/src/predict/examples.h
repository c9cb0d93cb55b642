#pragma once

#include <cstdint>
#include <vector>

#include "population/strata.h"
#include "predict/groups.h"

namespace tcakit::prediction {

// The distinct rows of a fit. Rows that are equal in features, domain and label are one example
// with the sum of their weights, so a whole-number weight is the same as repeating the row.
//
// Only a sample of bounded size is held here, with its labelled examples first. It serves the steps
// that would not take linear time. The others ask the population for sums.
struct Examples : Portion {
  // The population must outlive the examples.
  Examples(const Context& context, Population& everyone, Index n_landmarks, std::uint64_t seed);

  // The most examples in the sample, the most groups, and the memory of all examples.
  static Index sample_bound(TrainingSet& set, Index n_landmarks);
  static Index group_bound(TrainingSet& set);
  static double bytes(TrainingSet& set);

  // Of the whole population.
  const Population& population;
  Index population_size = 0, population_labelled = 0;
  double population_weight = 0;
  Mat label_weights;  // the sources' in row 0, and the targets' in row 1
  Grouping grouping;
  Mat group_weights;  // a row for each domain
  Vec group_shares;

  // Of the sample.
  std::vector<Index> labelled_numbers;  // in increasing order
  std::vector<std::int32_t> groups;     // as Grouping::group_of
  Vec stands_for;                       // the weight that each example represents
  std::vector<Index> landmarks;
  std::vector<Index> target_rows;

 private:
  void add_up(const std::vector<Stratum>& strata);
  void take_sample(Population& everyone, const std::vector<Stratum>& strata, const Picked& picked);
  void find_groups(const Context& context, const std::vector<Stratum>& strata, std::uint64_t seed);
};

}  // namespace tcakit::prediction
