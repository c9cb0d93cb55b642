#pragma once

#include <vector>

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

// A squared distance that is known to within `slack`.
struct Candidate {
  double distance;
  double slack;
  Index index;
};

// The k nearest references so far, for each query. Tiles give distances up to rounding; one is
// computed again from the rows' differences only when that rounding could change an order.
class CandidateLists {
 public:
  CandidateLists(const Context& context, const Rows& queries, const Rows& references, Index k);

  // No reference further than this can enter a query's list. Padded to whole panels.
  const double* limits() const { return limits_.data(); }

  void offer(Index query, Candidate candidate, int worker) {
    if (candidate.distance - candidate.slack <= limits_[query]) insert(query, candidate, worker);
  }

  Neighbors finish(const Context& context);

 private:
  struct alignas(64) Scratch {
    Vec x, y;
    std::vector<Entry> x_entries, y_entries;
  };

  void insert(Index query, Candidate candidate, int worker);
  bool precedes(Index query, Candidate& a, Candidate& b, int worker);
  void make_exact(Index query, Candidate& candidate, int worker);

  Rows queries_, references_;
  Index k_;
  std::vector<Candidate> lists_;
  std::vector<double> limits_;
  std::vector<Scratch> scratch_;
};

}  // namespace tcakit
