#pragma once

// An exact fit in chunks is a Nyström fit on so many pivots that what they leave of K is under the
// tolerance. The chunks measure that on every row, and offer the worst fitted as further pivots.

#include "chunks/sweeps.h"
#include "kernel/pivots.h"

namespace tcakit {

// Each has a row and a column in the sums that travel.
constexpr Index most_chunk_pivots = 4096;

struct Surveyed {
  double weight = 0, trace = 0;  // Σ sᵢ, and Σ sᵢ k(xᵢ, xᵢ)
  double remainder = 0;          // the trace of K − K̂
  // At most `places` rows, with the highest priorities. A priority is the row's part of the
  // remainder over a uniform random number, so a row with a large part is sure to be here.
  Index places = 0;
  std::vector<double> priorities;
  Fetched offered;

  void fields(Message& message) { message(weight, trace, remainder, places, priorities, offered); }
  void offer(const Context& context, const Rows& rows, const std::vector<double>& their_priorities);
};

struct SurveyRemainder : Asking<Topic::remainder, Surveyed> {
  Job job;
  Index places;

  void fields(Message& message) { message(job, places); }
  Answer answer(const Context& context, const Part& part) const;
  static void join(Answer& total, const Answer& later);
};

// Keeps the pivots in a job's landmarks. It throws if more than `most` would be needed.
class PivotSearch {
 public:
  // The job's landmarks are a random sample, or `are_all_rows`. Takes as many pivots as that sample
  // suggests for the tolerance. The first three arguments must outlive the search.
  PivotSearch(const Context& context, const Population& population, Job& job, bool are_all_rows,
              Index most);

  double remainder() const { return last_.remainder; }
  // Takes pivots until that has fallen by the factor. False if it is only rounding already.
  bool shrink_remainder(double factor);

  // The kernel of the first landmarks is made, copied and factored.
  static double bytes(Index landmarks) { return 3 * 8 * real(landmarks) * real(landmarks); }

 private:
  Index next_count() const;
  void survey();
  void grow_until(double goal);
  void require_hope(Outlook& outlook, Index pivots, double error) const;

  const Context& context_;
  const Population& population_;
  Job& job_;
  Request request_;
  Index most_;
  bool holds_all_rows_;
  Index count_;  // the most pivots so far
  Surveyed last_;
};

}  // namespace tcakit
