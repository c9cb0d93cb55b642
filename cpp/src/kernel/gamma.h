#pragma once

#include "base/rows.h"
#include "tcakit/options.h"

namespace tcakit {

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
