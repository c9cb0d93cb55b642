#pragma once

// The point that is taken off every row, so that the dot-product form of a distance keeps its
// digits when the features have a large offset.

#include <vector>

#include "base/rows.h"

namespace tcakit {

// The column medians of a few rows. Unlike the mean, they ignore outliers and keep zeros zero.
std::vector<Entry> robust_centre(const Rows& rows);

// A point near those medians that can be taken off every row with no rounding, in the rows' own
// precision. A median of 10⁷ would wipe out the differences among a column's values near 1.
std::vector<Entry> lossless_centre(const Rows& rows);

}  // namespace tcakit
