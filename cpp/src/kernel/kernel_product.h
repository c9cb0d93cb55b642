#pragma once

#include "kernel/packed_rows.h"

namespace tcakit {

// out ← k(left, right) · block, with no tile kept. It uses all threads, whichever side is the short
// one, and their number does not change the result.
void kernel_product(const Context& context, const Kernel& kernel, const PackedRows<double>& left,
                    const PackedRows<double>& right, const ConstMatRef& block, MatRef out);

// The most memory that it takes for a block of this width.
double kernel_product_bytes(Index width);

}  // namespace tcakit
