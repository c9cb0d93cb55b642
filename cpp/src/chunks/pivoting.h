#pragma once

#include "chunks/sweeps.h"

namespace tcakit {

// The scan of an exact fit in chunks: what the spec's pivots leave of K on every row.

// k(rows, rows), for a distance or poly kernel.
Mat kernel_among(const Context& context, const Kernel& kernel, const Rows& rows);

struct RemainderScan {
  // A row's `part` of the remainder is its weight times its diagonal entry. Its priority is that
  // over a uniform random number, so a row with a large part is sure to be offered.
  struct Offer {
    double priority, part, weight;
  };

  double weight = 0, trace = 0;  // Σ sᵢ, and Σ sᵢ k(xᵢ, xᵢ)
  double remainder = 0;          // the trace of K − K̂
  // At most `places` rows, with the highest priorities first.
  Index places = 0;
  std::vector<Offer> offers;
  Fetched offered;

  void fields(Message& message) { message(weight, trace, remainder, places, offers, offered); }
  void offer(const Context& context, const Rows& rows, const std::vector<Offer>& theirs);
  // The root of the weight that each offered row stands for.
  Vec roots() const;
  // K − K̂ among the offered rows, each times its root.
  Mat sampled_remainder(const Context& context, const FeatureSpec& spec) const;
};

struct ScanRemainder : Asking<Topic::remainder, RemainderScan> {
  FeatureSpec spec;
  Index places;

  void fields(Message& message) { message(spec, places); }
  Answer answer(const Context& context, const HeldChunk& part) const;
  static void join(Answer& total, const Answer& later);
};

// An exact fit in chunks is a Nyström fit on so many pivots that what they leave of K is under the
// tolerance. The chunks measure that on every row, and offer the worst fitted as further pivots.

// Each has a row and a column in the sums that travel.
constexpr Index most_chunk_pivots = 4096;
// Where the most pivots leave too much for that, so many further rows measure the true error.
inline Index check_rows(Index most_pivots) { return most_pivots / 8; }

// Keeps the pivots in a spec's landmarks. It throws if more than `most` would be needed.
class PivotSearch {
 public:
  // The spec's landmarks are a random sample, or `are_all_rows`. Takes as many pivots as that
  // sample suggests for the tolerance. The first three arguments must outlive the search.
  PivotSearch(const Context& context, const Population& population, FeatureSpec& spec,
              bool are_all_rows, Index most);

  // Its norm is a generous estimate.
  KernelRemainder remainder() const { return {remainder_, check_roots_}; }
  // Takes pivots until that has fallen by the factor. False if it is only rounding already.
  bool shrink_remainder(double factor);

  // The first landmarks' kernel, its factor, and room for a third such matrix.
  static double bytes(Index landmarks) { return 3 * 8 * real(landmarks) * real(landmarks); }

 private:
  double floor() const;
  void scan();
  void grow_until(double goal);
  void add_check_rows();
  void require_hope(bool may_suffice) const;

  const Context& context_;
  const Population& population_;
  FeatureSpec& spec_;
  Request request_;
  Index most_;
  bool holds_all_rows_;
  Index count_;  // the most pivots so far
  RemainderScan last_;
  Mat sampled_;  // its sampled_remainder
  double remainder_ = 0;
  Vec check_roots_;
};

}  // namespace tcakit
