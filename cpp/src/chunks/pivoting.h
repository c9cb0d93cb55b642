#pragma once

// An exact fit in chunks is a Nyström fit on so many pivots that what they leave of K is under the
// tolerance. The chunks measure that on every row, and offer the worst fitted as further pivots.

#include "chunks/remainder.h"
#include "kernel/pivots.h"

namespace tcakit {

// Each has a row and a column in the sums that travel.
constexpr Index most_chunk_pivots = 4096;

// Keeps the pivots in a job's landmarks. It throws if more than `most` would be needed.
class PivotSearch {
 public:
  // The job's landmarks are a random sample, or `are_all_rows`. Takes as many pivots as that sample
  // suggests for the tolerance. The first three arguments must outlive the search.
  PivotSearch(const Context& context, const Population& population, Job& job, bool are_all_rows,
              Index most);

  // A generous estimate of the norm of K − K̂.
  double remainder() const { return remainder_; }
  // Takes pivots until that has fallen by the factor. False if it is only rounding already.
  bool shrink_remainder(double factor);

  // The first landmarks' kernel, its factor, and room for a third such matrix.
  static double bytes(Index landmarks) { return 3 * 8 * real(landmarks) * real(landmarks); }

 private:
  double floor() const;
  void survey();
  void grow_until(double goal);
  void require_hope(Descent& descent, Index pivots, double error) const;

  const Context& context_;
  const Population& population_;
  Job& job_;
  Request request_;
  Index most_;
  bool holds_all_rows_;
  Index count_;  // the most pivots so far
  Surveyed last_;
  Mat sampled_;  // its sampled_remainder
  double remainder_ = 0;
};

}  // namespace tcakit
