#pragma once

#include <optional>

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

// With whole-number weights, zᵀ𝓛z is what it would be if each row were repeated so many times
// and then given k neighbours.
SparseMatrix heat_laplacian(const Context& context, const Neighbors& neighbors,
                            std::optional<double> sigma, Span<double> weights = {}, Index k = 0);

// D − M for the caller's M, which must be square of this size, symmetric and not negative. If
// `kept` lists rows, only they and their columns count. An edge is multiplied by the weights of its
// ends.
SparseMatrix given_laplacian(const Context& context, const MatrixView& affinities, Index size,
                             Span<Index> kept, Span<double> weights);

}  // namespace tcakit
