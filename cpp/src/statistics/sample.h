#pragma once

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"
#include "kernel/tile.h"

namespace tcakit {

// Rows and their kernel, ready for the tile loop.
struct Sample {
  Sample(const Context& context, const Rows& rows, const Kernel& given)
      : constant(!first_distinct_row(context, rows)),
        kernel(checked(context, rows, given, constant)),
        packed(context, kernel_rows(rows, kernel), packing(rows, kernel.type)) {}

  // Whether no kernel matrix can have a negative eigenvalue. A biased statistic is then a squared
  // length, and only rounding can take it below 0.
  bool definite() const {
    return kernel.type != KernelType::poly ||
           (kernel.coef0 >= 0 && kernel.degree == std::floor(kernel.degree));
  }

  bool constant;
  Kernel kernel;
  PackedRows<double> packed;

 private:
  static Kernel checked(const Context& context, const Rows& rows, Kernel given, bool all_equal) {
    check_pairwise_kernel(given);
    // Equal rows have no distance to choose gamma from, and every gamma gives them the same kernel.
    if (all_equal && is_distance_kernel(given.type)) given.gamma = 1;
    return with_gamma(context, rows, given);
  }

  // Linear MMD and HSIC ignore a common shift, and would lose digits to a large one.
  static Packing packing(const Rows& rows, KernelType type) {
    return type == KernelType::linear ? median_packing(rows) : packing_for(rows, type);
  }
};

inline double finite(double statistic) {
  require(std::isfinite(statistic), "the kernel overflows: scale X and Y down");
  return statistic;
}

}  // namespace tcakit
