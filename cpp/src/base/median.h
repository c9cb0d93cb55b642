#pragma once

// The median of many distances, which leaves out those that are 0.

#include <array>

#include "base/context.h"
#include "tcakit/views.h"

namespace tcakit {

// The two middle non-zero values, which are one value if their count is odd; zeros if there is
// none.
std::array<double, 2> middle_values(const Context& context, Span<double> values);

// The same, where each value counts as often as its weight says.
std::array<double, 2> weighted_middle_values(Span<double> values, Span<double> weights);

}  // namespace tcakit
