#include "kernel/drafting_operator.h"

namespace tcakit {
namespace {

float mean_of_a_tile(const Context& context, const Kernel& kernel, const PackedRows<float>& rows) {
  const TileScratch<float> tile(context.serial());
  const Index middle = (rows.panels() - 1) / 2;
  kernel_tile<float>(context, kernel, {rows, middle, rows, 0}, tile[0]);
  return tile_map(tile[0], tile_size, tile_size).mean();
}

TileOperator<float>::Fill lowered_tiles(const Context& context, const Kernel& kernel,
                                        const PackedRows<float>& rows, float amount) {
  return
      [&rows, amount, fill = kernel_tiles(context, kernel, rows)](Index i, Index j, float* tile) {
        fill(i, j, tile);
        Eigen::Map<Eigen::ArrayXf>(tile, rows.height(i) * tile_size) -= amount;
      };
}

}  // namespace

DraftingOperator::DraftingOperator(const Context& context, const Rows& rows,
                                   const PackedRows<double>& packed, const Kernel& kernel,
                                   Index kept, Precision precision)
    : Operator(rows.count(), rows.count(), true, precision),
      rounded_(context, rows, packed.packing()),
      typical_(mean_of_a_tile(context, kernel, rounded_)),
      exact_(context, rows.count(), kernel_tiles(context, kernel, packed), 0),
      drafts_(context, rows.count(), lowered_tiles(context, kernel, rounded_, typical_), kept) {}

void DraftingOperator::apply_draft(const Context& context, const ConstMatRef& block, MatRef out) {
  drafts_.apply(context, block, out);
  RowVec sums = RowVec::Zero(block.cols());
  for (Index i = 0; i < block.rows(); ++i) sums += block.row(i);
  for (Index i = 0; i < out.rows(); ++i) out.row(i) += typical_ * sums;
}

}  // namespace tcakit
