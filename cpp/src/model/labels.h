#pragma once

#include "solver/objective.h"
#include "tcakit/fit.h"

namespace tcakit {

// Y: class indicators, or real targets z-scored over the labelled rows. No other row's label is
// read, and Y is 0 there.
RowFactor read_labels(const Context& context, const Dataset& data);

}  // namespace tcakit
