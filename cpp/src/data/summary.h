#pragma once

// What a column of real targets or covariates is like. The summaries of chunks can be joined.

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/matrix.h"

namespace tcakit {

struct Summary {
  double weight = 0, mean = 0, deviation = 0, lowest = HUGE_VAL, highest = -HUGE_VAL;
  // A hash of the rows that hold a value, which is equal for columns with the same gaps.
  std::uint64_t rows = 0;

  void join(const Summary& other);
};

// One for each column. NaN is a gap, and the rows are numbered from `first`.
std::vector<Summary> summarise(const Mat& values, Span<double> weights, Index first = 0);

}  // namespace tcakit
