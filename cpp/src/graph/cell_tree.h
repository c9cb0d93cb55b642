#pragma once

// Points in cells, whose centres are in cells again, and so on up to a handful. A query looks into
// the few cells with the nearest centres at each level, so its cost grows only with log n.

#include <vector>

#include "base/rows.h"
#include "graph/point_group.h"

namespace tcakit {

class CellTree {
 public:
  // The mean number of points in a cell, roughly. None holds more than twice as many.
  static constexpr Index cell_size = 128;

  // It can give a query at least `k` points, if there are so many.
  CellTree(const Context& context, const Rows& points, Index k, std::uint64_t seed);

  // The nearest `size` points in `probes` cells. These two work on the calling thread, and are
  // fastest if the queries are close to each other.
  Shortlists search(const Context& context, const Mat& queries, Index probes, Index size) const;
  // A cell near each query. Cells with close numbers tend to be close.
  Shortlists home_cells(const Context& context, const Mat& queries) const;

  Index cells() const { return length(levels_[0]); }

  static double bytes(Index points, Index cols);

 private:
  Shortlists search_level(const Context& context, Index level, const Mat& queries, Index probes,
                          Index size) const;

  // The points of each level but the first are the centres of the cells of the one before.
  std::vector<std::vector<PointGroup>> levels_;
};

}  // namespace tcakit
