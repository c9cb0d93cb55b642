#pragma once

// The last step of an approximate search, which ranks a few candidates by their true distances.

#include <vector>

#include "base/rows.h"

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

}  // namespace tcakit
