#include "kernel/drafting_operator.h"

#include "kernel/kernel_product.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

float mean_of_a_tile(const Context& context, const Kernel& kernel, const PackedRows<float>& rows) {
  const TileScratch<float> tile(context.serial());
  const Index middle = (rows.panels() - 1) / 2;
  kernel_tile<float>(context, kernel, {rows, middle, rows, 0}, tile[0]);
  return tile_map(tile[0], tile_size, tile_size).mean();
}

}  // namespace

DraftingOperator::DraftingOperator(const Context& context, const Rows& rows,
                                   const PackedRows<double>& packed, const Kernel& kernel,
                                   Index kept, Precision precision)
    : Operator(rows.count(), rows.count(), true, precision),
      rows_(rows),
      packed_(packed),
      kernel_(kernel),
      rounded_(context, rows, packed.packing()),
      typical_(mean_of_a_tile(context, kernel, rounded_)),
      exact_(context, rows.count(), kernel_tiles(context, kernel, packed), 0),
      drafts_(context, rows.count(), kernel_tiles(context, kernel, rounded_, typical_), kept) {}

void DraftingOperator::apply_draft(const Context& context, const ConstMatRef& block, MatRef out) {
  drafts_.apply(context, block, out);
  const RowVec common = typical_ * column_sums(context, block);
  add_to_rows(context, common, out);
}

Mat DraftingOperator::apply_on_rows(const Context& context, const std::vector<Index>& places,
                                    const ConstMatRef& block) const {
  Mat out(length(places), block.cols());
  kernel_product(context, kernel_, {context, rows_.select(places), packed_.packing()}, packed_,
                 block, out);
  return out;
}

}  // namespace tcakit
