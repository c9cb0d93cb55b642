#pragma once

// The exact search, which compares every pair of rows.

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

// Each row's k nearest among the other rows.
Neighbors neighbors_within(const Context& context, const Rows& rows, Index k);

// Each query's k nearest references.
Neighbors neighbors_among(const Context& context, const Rows& queries, const Rows& references,
                          Index k);

// The same on the calling thread, with no copy of the references.
Neighbors neighbors_of_few(const Context& context, const Rows& queries, const Rows& references,
                           Index k);

void check_neighbor_count(Index n_neighbors, Index rows);

// The memory of a search beside its lists of neighbours.
double neighbor_bytes(const Rows& rows);

// From the timing of one tile.
double seconds_for_neighbors(const Context& context, const Rows& rows);

}  // namespace tcakit
