#pragma once

// The ways in which a permutation test deals the pooled rows of two samples.

#include <vector>

#include "base/matrix.h"
#include "base/random.h"

namespace tcakit {

// The rows are in units, each of which a split moves as a whole. A split is the list of the units
// on one side, in increasing order.
class Splits {
 public:
  // For independent rows. Each sample is cut into units at random, so that a split costs little,
  // and the few rows that are left over stay in their sample.
  Splits(Index first_rows, Index second_rows, Random& random);
  // A unit is a group's rows in one sample. A group that both samples have is a pair of units,
  // which only change places with each other.
  Splits(Index first_rows, Span<std::int32_t> groups);

  Index units() const { return length(starts_) - 1; }
  // The rows, unit after unit.
  const std::vector<Index>& order() const { return order_; }
  // Where a unit begins in that order. It ends where the next one begins.
  Index start(Index unit) const { return starts_[unit]; }
  Index rows_in(const std::vector<Index>& split) const;

  // The split that the samples themselves are. It holds the first units.
  std::vector<Index> observed() const;
  std::vector<Index> draw(Random& random) const;
  // The chance that a draw is the observed split or its mirror image, which no p-value can beat.
  double least_p_value() const;

 private:
  std::vector<Index> order_, starts_{0};
  Index observed_units_ = 0;
  std::vector<Index> free_, fixed_;  // Fixed units are on the observed side in every split.
  std::vector<std::pair<Index, Index>> pairs_;
  Index drawn_ = 0;  // of the free units
};

}  // namespace tcakit
