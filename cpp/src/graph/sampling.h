#pragma once

// Small dense copies of some of a matrix's rows.

#include <algorithm>
#include <vector>

#include "base/random.h"
#include "base/rows.h"
#include "kernel/centre.h"

namespace tcakit {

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
