#pragma once

#include <vector>

#include "data/training_set.h"

namespace tcakit::prediction {

struct DistinctRows {
  std::vector<Index> places;    // where each first occurs, in increasing order
  std::vector<double> weights;  // summed over its copies
};

// Rows are copies if their features, domain and readable label are equal.
DistinctRows distinct_rows(const Context& context, TrainingSet& set);

}  // namespace tcakit::prediction
