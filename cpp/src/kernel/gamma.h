#pragma once

#include "base/rows.h"
#include "tcakit/options.h"

namespace tcakit {

const char* kernel_name(KernelType type);

void check_kernel(const Kernel& kernel);

// check_kernel, and refuses the two that are no function of a pair of rows.
void check_pairwise_kernel(const Kernel& kernel);

// The kernel with gamma set if it has one, and unset if it has none.
Kernel with_gamma(const Context& context, const Rows& rows, Kernel kernel);

}  // namespace tcakit
