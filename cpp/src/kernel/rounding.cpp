#include "kernel/rounding.h"

#include <cmath>

#include "base/parallel.h"

namespace tcakit {

double reach_of(const Context& context, const Rows& rows, const Kernel& kernel) {
  constexpr double widest_scale = 1e12;
  const double gamma = kernel.gamma.value_or(1);
  if (!is_distance_kernel(kernel.type) || gamma > widest_scale || gamma < 1 / widest_scale) {
    return HUGE_VAL;
  }
  const Packing packing = packing_for(rows, kernel.type);
  std::vector<double> norms(context.threads());
  parallel_blocks(context, rows.count(), tile_size, [&](Index first, Index size, int worker) {
    const PackedRows<double> panel(context.serial(), rows.slice(first, size), packing);
    norms[worker] = std::max(norms[worker], panel.largest_norm(0));
  });
  const double norm = *std::max_element(norms.begin(), norms.end());
  return gamma * (kernel.type == KernelType::exponential ? std::sqrt(norm) : norm);
}

std::shared_ptr<const PackedRows<float>> rounded_copy(const Context& context,
                                                      const PackedRows<double>& rows) {
  const auto pack = [&](const auto& matrix) {
    return std::make_shared<const PackedRows<float>>(context, Rows(matrix), rows.packing(),
                                                     PackedRows<float>::Input::centred);
  };
  return rows.packing().sparse ? pack(rows.unpack_sparse()) : pack(rows.unpack_dense());
}

}  // namespace tcakit
