#pragma once

// A few queries with their true neighbours, against which an approximate search is scored.

#include <vector>

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

struct Score {
  double recall = 0;
  // The share of queries whose nearest reference has the class of their true nearest. 0 if the
  // references have no classes.
  double agreement = 0;
};

class RecallTrial {
 public:
  // If the queries are among the references, `selves` says which they are. They then count among
  // the k, but not in the score. The classes must outlive the trial.
  RecallTrial(const Context& context, const Rows& queries, const Rows& references, Index k,
              std::vector<Index> selves, Span<std::int32_t> classes);

  const Rows& queries() const { return queries_; }
  const std::vector<Index>& selves() const { return selves_; }
  const Neighbors& truth() const { return truth_; }

  // A neighbour counts as true if it is no further than the last true one, so ties do not matter.
  Score score(Neighbors found) const;

  // For each thread.
  static double bytes(const Rows& references, Index queries, Index k);

 private:
  Rows queries_;
  std::vector<Index> selves_;
  Span<std::int32_t> classes_;
  Neighbors truth_;
};

// Takes each query's own row out of its list, or else the last. With no `selves`, query i is row i.
void drop_selves(Neighbors& neighbors, Span<Index> selves = {});

}  // namespace tcakit
