#pragma once

#include "kernel/pivots.h"
#include "kernel/tile_operator.h"

namespace tcakit {

// The pivots with which a fit starts.
struct LowRankDraft {
  std::shared_ptr<Pivots> pivots;
  double remainder;  // the norm of what they leave of K
  double faintest;   // an estimate of K's eigenvalue that goes with the last component
  Index most_pivots;
};

// A positive semidefinite K whose drafts are those of a few pivots. Any other product is
// interpolated from as many more as it takes or, if those are too many, summed over all tiles.
class LowRankOperator : public Operator {
 public:
  // `packed` holds the pivots' rows. It and the context must outlive the operator.
  LowRankOperator(const Context& context, const PackedRows<double>& packed, LowRankDraft draft,
                  Precision precision);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;
  void apply_draft(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat apply_within(const Context& context, const ConstMatRef& block, const Mat& mix,
                   MatRef out) override;
  double seconds_per_pass(const Context& context, Index width) const override;

 private:
  TileOperator<double>& tiles(const Context& context);

  const PackedRows<double>& packed_;
  LowRankDraft draft_;
  Index draft_blocks_;
  PackedRows<double> draft_pivots_;
  std::optional<TileOperator<double>> tiles_;
};

}  // namespace tcakit
