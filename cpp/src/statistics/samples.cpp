#include "statistics/samples.h"

#include "base/input.h"
#include "kernel/gamma.h"

namespace tcakit {

Sample::Sample(const Context& context, const Rows& rows, const Kernel& given, const char* name)
    : count_(rows.count()),
      constant_(!first_distinct_row(context, rows)),
      kernel_(with_type(given)) {
  if (kernel_.type == KernelType::precomputed) {
    require(rows.all_dense(), "kernel='precomputed' needs a dense matrix");
    check_symmetric(context, rows, text("the precomputed kernel in ", name).c_str());
    tiles_ = precomputed_tiles<double>(rows);
    return;
  }
  kernel_ = kernel_for_statistic(context, rows, kernel_);
  // Linear MMD and HSIC ignore a common shift, and would lose digits to a large one.
  packed_.emplace(
      context, kernel_rows(rows, kernel_),
      kernel_.type == KernelType::linear ? median_packing(rows) : packing_for(rows, kernel_.type));
  tiles_ = kernel_tiles(context, kernel_, *packed_);
}

Kernel kernel_for_statistic(const Context& context, const Rows& rows, Kernel kernel) {
  check_pairwise_kernel(kernel);
  // Equal rows have no distance to choose gamma from, and every gamma gives them the same kernel.
  if (is_distance_kernel(kernel.type) && !first_distinct_row(context, rows)) kernel.gamma = 1;
  return with_gamma(context, rows, kernel);
}

double finite(double statistic) {
  require(std::isfinite(statistic), "the kernel overflows: scale X and Y down");
  return statistic;
}

}  // namespace tcakit
