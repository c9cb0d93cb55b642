#pragma once

#include "base/matrix.h"
#include "base/parallel.h"

namespace tcakit {

struct MatrixPart {
  Index top, left, rows, cols;
};

// Calls visit(block, worker) in parallel, for blocks that cover the lower triangle of a square
// matrix once, and little above it. No block crosses a multiple of `side`.
template <class Visit>
void for_lower_blocks(const Context& context, Index size, Index side, const Visit& visit) {
  constexpr Index strip = 32;
  const Index squares = ceil_div(size, side);
  // The cheaper squares on the diagonal come last, to even out the threads.
  const auto visit_square = [&](Index task, int worker) {
    const Index top = task / squares * side;
    const Index left = task % squares * side;
    if (top < size) {
      if (left < top) visit(MatrixPart{top, left, std::min(side, size - top), side}, worker);
      return;
    }
    const Index end = std::min(left + side, size);
    for (Index j = left; j < end; j += strip) {
      visit(MatrixPart{j, j, end - j, std::min(strip, end - j)}, worker);
    }
  };
  parallel_for(context, squares * squares + squares, visit_square, Order::ascending);
}

}  // namespace tcakit
