#pragma once

#include "space/plan.h"

namespace tcakit {

// Solves in the first space until rounding spoils a result, and from then on in the second.
SpaceMaker with_fallback(SpaceMaker first, SpaceMaker second);

// Some of the columns of a sparse matrix, numbered from 0.
struct CompactRows {
  std::vector<Index> columns;
  SparseMatrix rows;
  Index all_columns;
};

// For a space that was planned on compact rows: keeps them alive, and gives mappings of whole rows.
SpaceMaker on_all_columns(SpaceMaker inner, std::shared_ptr<const CompactRows> compact);

}  // namespace tcakit
