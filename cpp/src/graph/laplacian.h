#pragma once

#include <optional>

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

SparseMatrix heat_laplacian(const Context& context, const Neighbors& neighbors,
                            std::optional<double> sigma);

// D − M for the caller's M, which must be square of this size, symmetric and not negative.
SparseMatrix given_laplacian(const Context& context, const MatrixView& affinities, Index size);

}  // namespace tcakit
