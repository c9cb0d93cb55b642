#pragma once

// Work on some of a matrix's columns, so that a very wide sparse one costs only what it stores.

#include "base/rows.h"

namespace tcakit {

// The columns that hold a non-zero value, in increasing order.
std::vector<Index> used_columns(const Context& context, const Rows& rows);

// The listed columns, which must be in increasing order, numbered from 0.
SparseMatrix take_columns(const Context& context, const Rows& rows, Span<Index> columns);

}  // namespace tcakit
