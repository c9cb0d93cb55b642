#include "kernel/kernel_product.h"

#include "base/parallel.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// A short left side is cut into about so many tasks, by cutting the right side into stretches.
constexpr Index fewest_tasks = 64;

}  // namespace

void kernel_product(const Context& context, const Kernel& kernel, const PackedRows<double>& left,
                    const PackedRows<double>& right, const ConstMatRef& block, MatRef out) {
  const Index stretches = std::clamp<Index>(fewest_tasks / left.panels(), 1, right.panels());
  Mat later((stretches - 1) * left.count(), block.cols());  // the sums of all but the first stretch
  const TileScratch<double> scratch(context);
  parallel_for(context, stretches * left.panels(), [&](Index task, int worker) {
    const Index stretch = task / left.panels(), i = task % left.panels();
    const Index top = i * tile_size, height = left.height(i);
    MatRef sums = stretch == 0 ? MatRef(out.middleRows(top, height))
                               : later.middleRows((stretch - 1) * left.count() + top, height);
    sums.setZero();
    const Context serial = context.serial();
    const Index end = (stretch + 1) * right.panels() / stretches;
    for (Index j = stretch * right.panels() / stretches; j < end; ++j) {
      if (worker == 0 && j % 256 == 255) context.poll();
      kernel_tile<double>(serial, kernel, {left, i, right, j}, scratch[worker]);
      add_product(serial, tile_map(scratch[worker], height, right.height(j)),
                  block.middleRows(j * tile_size, right.height(j)), sums);
    }
  });
  for (Index top = 0; top < later.rows(); top += left.count()) {
    out += later.middleRows(top, left.count());
  }
}

double kernel_product_bytes(Index width) { return 8 * real(fewest_tasks * tile_size * width); }

}  // namespace tcakit
