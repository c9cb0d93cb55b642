#pragma once

// Divides points into small cells by k-means, from the top down, in O(n log n) time.

#include <vector>

#include "base/rows.h"

namespace tcakit {

struct Cell {
  std::vector<Index> members;  // in increasing order
  RowVec centre;
};

struct CellRules {
  Index capacity;  // cells are about half full
  Index copies;    // of a heap of equal points, only so many need be kept
  double scale;    // as for PointGroup
  std::uint64_t seed;
};

// Cells that were split from one parent are adjacent. They do not depend on the threads.
std::vector<Cell> partition(const Context& context, const Rows& points, const CellRules& rules);

}  // namespace tcakit
