#pragma once

// When a distance kernel can be taken in single precision, on rows that hold more digits.

#include <memory>

#include "kernel/packed_rows.h"

namespace tcakit {

// −ln k(x, centre) for the farthest row x, as gamma times its norm. Rounding a row moves it by a
// share of its distance from the centre. Infinite for a kernel that is not one of distances, and
// where gamma is too far from 1 for single precision to hold the distances.
double reach_of(const Context& context, const Rows& rows, const Kernel& kernel);

// The same rows in single precision.
std::shared_ptr<const PackedRows<float>> rounded_copy(const Context& context,
                                                      const PackedRows<double>& rows);

}  // namespace tcakit
