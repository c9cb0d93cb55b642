#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// Takes the span of an orthonormal basis out of the block, and gives the coordinates taken.
Mat project_out(const Context& context, const ConstMatRef& basis, MatRef block);

// An orthonormal basis, orthogonal to `basis`, for the block's directions whose singular values
// exceed `threshold`; at most `most` of them. The block must have been through project_out.
Mat leading_directions(const Context& context, const ConstMatRef& basis, const Mat& block,
                       double threshold, Index most);

// An orthonormal basis for what the block adds to `basis`, of at most `most` directions. A column
// that lies in the basis up to rounding adds nothing.
Mat new_directions(const Context& context, const ConstMatRef& basis, Mat block, Index most);

// The same for K times the basis's last block, where the basis is a Krylov space of blocks of this
// width. The product then lies in the first block and the last two, but for rounding.
Mat next_krylov_block(const Context& context, const ConstMatRef& basis, Mat images, Index width);

}  // namespace tcakit
