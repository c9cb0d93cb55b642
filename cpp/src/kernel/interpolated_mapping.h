#pragma once

#include <optional>

#include "kernel/mapping.h"

namespace tcakit {

// A mapping whose anchors are a few of these rows, and which on all of them is within `tol` of the
// given one, as a share of each component's spread. There is none unless that saves time.
std::optional<Mapping> interpolated_within(const Context& context, const Mapping& mapping,
                                           const Rows& rows, double tol);

}  // namespace tcakit
