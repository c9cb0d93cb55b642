#pragma once

#include "kernel/tile_operator.h"

namespace tcakit {

// A distance kernel in double precision whose drafts are taken in single precision. Only the tiles
// of the drafts are kept, since most passes are drafts.
class DraftingOperator : public Operator {
 public:
  // `packed` holds the rows, which must fill a panel. It and the context must outlive the operator.
  DraftingOperator(const Context& context, const Rows& rows, const PackedRows<double>& packed,
                   const Kernel& kernel, Index kept, Precision precision);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override {
    exact_.apply(context, block, out);
  }
  void apply_draft(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat apply_on_rows(const Context& context, const std::vector<Index>& places,
                    const ConstMatRef& block) const override;
  double seconds_per_pass(const Context& context, Index width) const override {
    return drafts_.seconds_per_pass(context, width);
  }

  // Beyond the memory of a plain operator, for blocks of this width.
  static double extra_bytes(const Rows& rows, Index width) {
    return packed_bytes(rows, 4) + 2 * 4 * real(rows.count() * round_up(width, 16));
  }

 private:
  Rows rows_;
  const PackedRows<double>& packed_;
  Kernel kernel_;
  PackedRows<float> rounded_;
  // The drafts' tiles hold K less this. Their running sums, and so their errors, are then smaller.
  float typical_;
  TileOperator<double> exact_;
  TileOperator<float> drafts_;
};

}  // namespace tcakit
