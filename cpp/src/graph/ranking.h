#pragma once

// The last step of an approximate search, which ranks a few candidates by their true distances.

#include "base/random.h"
#include "kernel/packed_rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

struct Match {
  double distance;  // squared
  Index index;

  bool operator<(const Match& other) const {
    return distance < other.distance || (distance == other.distance && index < other.index);
  }
};

// Whether distances are faster from the stored entries than from dense copies of the rows.
bool mostly_zero(const Rows& rows);

// For each query, the numbers of some references. One may stand twice.
using Candidates = std::vector<std::vector<std::uint32_t>>;

// Each query's nearest k candidates in order, or all if it has fewer. It works on the calling
// thread.
std::vector<std::vector<Match>> rank_candidates(const Context& context, const Rows& queries,
                                                const Rows& references,
                                                const Candidates& candidates, Index k);

// A few queries with their true neighbours, against which an approximate search is scored.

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

// Small dense copies of some of a matrix's rows.

inline Mat gather(const Rows& rows, const Index* positions, Index count) {
  Mat block(count, rows.cols());
  for (Index i = 0; i < count; ++i) rows.read(positions[i], block.row(i).data());
  return block;
}

inline RowVec dense_centre(const Rows& rows) {
  RowVec centre = RowVec::Zero(rows.cols());
  for (const Entry& entry : robust_centre(rows)) centre(entry.column) = entry.value;
  return centre;
}

}  // namespace tcakit
