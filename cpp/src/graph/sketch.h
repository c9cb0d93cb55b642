#pragma once

// Wide rows as short points with nearly the same distances: their leading principal components,
// and then the length of the rest, which those leave out.

#include <vector>

#include "base/rows.h"

namespace tcakit {

class Sketch {
 public:
  static constexpr Index most_components = 127;

  // Narrower rows are searched as they are.
  static bool pays(Index cols) { return 2 * cols > 3 * most_components; }

  Sketch(const Context& context, const Rows& rows, std::uint64_t seed);

  // A row's point depends on neither the other rows nor the threads.
  Mat points(const Context& context, const Rows& rows) const;

  // Beside the points.
  static double bytes(const Rows& rows);

 private:
  struct Block {
    Mat values;   // of the columns in use, less the centre
    Vec outside;  // each row's sum of squares in the other columns
  };

  Block read(const Rows& rows) const;

  std::vector<Index> columns_;  // the commonest columns of sparse rows; empty for all
  RowVec centre_;
  Mat basis_;
};

}  // namespace tcakit
