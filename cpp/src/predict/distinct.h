#pragma once

#include <cstdint>
#include <vector>

#include "data/training_set.h"

namespace tcakit::prediction {

struct DistinctRows {
  std::vector<Index> places;    // where each first occurs, in increasing order
  std::vector<double> weights;  // summed over its copies
};

// A hash of each row's features, domain and readable label.
std::vector<std::uint64_t> row_hashes(const Context& context, TrainingSet& set);

// Rows are copies if their features, domain and readable label are equal.
DistinctRows distinct_rows(const Context& context, TrainingSet& set);

}  // namespace tcakit::prediction
