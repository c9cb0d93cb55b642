#pragma once

#include "statistics/sample.h"

namespace tcakit {

// tr(HKHL) for K = XXᵀ, as Σ xᵀ H L H x over the columns x, with twice a double's digits. In K, a
// huge column that does not depend on the other side would drown the rest. `other` has L, and
// `other_rows` are given if L is linear too.
double linear_trace(const Context& context, const Rows& rows, const Sample& other,
                    const std::optional<Rows>& other_rows);

}  // namespace tcakit
