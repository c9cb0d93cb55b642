#include "solver/sizes.h"

#include <algorithm>

namespace tcakit {

// About four vectors for each component, after five passes that every solve takes.
double usual_passes(Index count, Index width) { return 5 + 4 * real(count) / real(width); }

// A restart keeps four vectors for each component, and a step adds two. A graph term converges only
// if the basis can also hold the directions in which K is large.
Index least_capacity(Index count, Index width, const Demand& demand) {
  return 6 * count + width + (demand.rough ? 200 : 48) + demand.losses;
}

Index ample_capacity(Index count, Index width, const Demand& demand, Slack slack) {
  return 6 * count + 6 * width + static_cast<Index>(slack) + demand.losses;
}

// V and P, the blocks that a step has in hand, and the copies of the reduced problem.
double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity) {
  const Index blocks = capacity == cols ? 2 * capacity + 2 * count : 7 * std::max(count + 2, width);
  return 8 * (real(rows + cols) * real(capacity + 15) + real(std::max(rows, cols)) * real(blocks) +
              11 * real(capacity) * real(capacity));
}

}  // namespace tcakit
