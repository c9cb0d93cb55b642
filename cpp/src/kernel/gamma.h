#pragma once

#include "base/rows.h"

namespace tcakit {

// The median of many distances, which leaves out those that are 0.

// The two middle non-zero values, which are one value if their count is odd; zeros if there is
// none.
std::array<double, 2> middle_values(const Context& context, Span<double> values);

// The same, where each value counts as often as its weight says.
std::array<double, 2> weighted_middle_values(Span<double> values, Span<double> weights);

const char* kernel_name(KernelType type);

void check_kernel(const Kernel& kernel);

// check_kernel, and refuses the kernels that only a fit can use.
void check_pairwise_kernel(const Kernel& kernel);

// The kernel with gamma set if it has one, and unset if it has none. Weights count as copies.
Kernel with_gamma(const Context& context, const Rows& rows, Kernel kernel,
                  Span<double> weights = {});

// The most memory that with_gamma takes.
double gamma_bytes(const Rows& rows, const Kernel& kernel, bool weighted);

// The kernel with its type set to `function` if it has one.
Kernel with_type(Kernel kernel);

}  // namespace tcakit
