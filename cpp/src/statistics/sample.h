#pragma once

#include <cmath>

#include "base/check.h"
#include "kernel/gamma.h"
#include "kernel/tile.h"

namespace tcakit {

// Rows and their kernel, ready for the tile loop.
struct Sample {
  Sample(const Context& context, const Rows& rows, const Kernel& given)
      : kernel(checked(context, rows, given)),
        packed(context, kernel_rows(rows, kernel), packing(rows, kernel.type)) {}

  Kernel kernel;
  PackedRows<double> packed;

 private:
  static Kernel checked(const Context& context, const Rows& rows, const Kernel& given) {
    check_pairwise_kernel(given);
    return with_gamma(context, rows, given);
  }

  // Linear MMD and HSIC ignore a common shift, and would lose digits to a large one.
  static Packing packing(const Rows& rows, KernelType type) {
    return packing_for(rows, type == KernelType::linear ? KernelType::rbf : type);
  }
};

inline double finite(double statistic) {
  require(std::isfinite(statistic), "the kernel overflows: scale X and Y down");
  return statistic;
}

}  // namespace tcakit
