#pragma once

// A mapping on its way to a file and back. What was read is refused with InvalidArgument.

#include "storage/layout.h"

namespace tcakit {

StoredAnchors anchors_of(const Mapping& mapping);

// The matrix, once it is known to match its shape and to be finite.
MatrixView checked_view(const Context& context, const Matrix& matrix, const char* name);
MatrixView checked_view(const Context& context, const SparseMatrix& matrix, const char* name);

// Gives the mapping its anchors, after checking them against its weights.
void restore_anchors(const Context& context, const StoredAnchors& anchors, Mapping& mapping);

}  // namespace tcakit
