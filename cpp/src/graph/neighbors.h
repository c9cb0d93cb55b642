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

// With whole-number weights, zᵀ𝓛z is what it would be if each row were repeated so many times
// and then given k neighbours.
SparseMatrix heat_laplacian(const Context& context, const Neighbors& neighbors,
                            std::optional<double> sigma, Span<double> weights = {}, Index k = 0);

// D − M for the caller's M, which must be square of this size, symmetric and not negative. If
// `kept` lists rows, only they and their columns count. An edge is multiplied by the weights of its
// ends.
SparseMatrix given_laplacian(const Context& context, const MatrixView& affinities, Index size,
                             Span<Index> kept, Span<double> weights);

struct Clusters {
  Mat centres;
  std::vector<Index> members;  // each point's cluster
};

// Lloyd's k-means from a k-means++ start. No cluster is empty, so there may be fewer than `count`.
// Weights must be positive, and count as copies of the points. Later rounds move few points, and no
// user of the clusters needs them to be the very best.
Clusters kmeans(const Context& context, const Mat& points, Index count, Span<double> weights = {},
                std::uint64_t seed = 0, int most_rounds = 30);

}  // namespace tcakit
