#pragma once

// On many rows the rounding errors of drafts largely cancel, and a polish may have nothing to mend.
// A sample of the polish's rows shows whether that is so.

#include <optional>

#include "solver/search.h"

namespace tcakit {

// The Gram matrix of the errors in P · directions, or none if they call for a polish. The mix gives
// the trial's components from the directions, and then their y, scaled to relative errors.
std::optional<Mat> harmless_errors(const Search& search, const Mat& directions, const Mat& mix);

}  // namespace tcakit
