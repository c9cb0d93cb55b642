#pragma once

// Synthetic landmarks: points that lie where the rows do, but from which no row can be read back.

#include <vector>

#include "predict/cells.h"

namespace tcakit::prediction {

// The rows are put into disjoint groups of near ones, and each landmark is drawn around a group.
// The order of the rows changes nothing.
struct Landmarks {
  Landmarks(const Job& job, const OwnedRows& block, Index count);

  OwnedRows points;
  // For each row, the first of the rows that it is a near copy of, which may be itself.
  std::vector<Index> originals;
  // For each landmark and each original row, about how much of the row is in the landmark.
  Mat parts;
  // Of dense rows: a further draw of the noise that each landmark has, which is in none of them.
  RowVec noise;
};

}  // namespace tcakit::prediction
