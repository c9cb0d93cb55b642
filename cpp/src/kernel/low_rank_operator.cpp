#include "kernel/low_rank_operator.h"

#include "base/forecast.h"
#include "kernel/kernel_product.h"
#include "kernel/low_rank.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// The error of a plain product with a unit vector, as a share of the faintest component.
constexpr double plain_error = 1e-7;
// The vectors in a pass over all tiles, for its forecast.
constexpr Index usual_width = 40;
// With its polishes and its basis, a fit takes about so many times as long as its drafts.
constexpr double fit_over_drafts = 4;

}  // namespace

LowRankOperator::LowRankOperator(const Context& context, const PackedRows<double>& packed,
                                 LowRankDraft draft, Precision precision)
    : Operator(packed.count(), packed.count(), true, precision),
      packed_(packed),
      draft_(std::move(draft)),
      draft_blocks_(draft_.pivots->blocks()),
      draft_pivots_(context, draft_.pivots->rows_of(0, draft_blocks_), packed.packing()) {}

void LowRankOperator::apply_draft(const Context& context, const ConstMatRef& block, MatRef out) {
  const Pivots& pivots = *draft_.pivots;
  Mat weights(draft_pivots_.count(), block.cols());
  kernel_product(context, pivots.kernel(), draft_pivots_, packed_, block, weights);
  for (Index k = 0; k < draft_blocks_; ++k) pivots.solve_block(context, k, weights);
  pivots.solve_transposed(draft_blocks_, weights);
  kernel_product(context, pivots.kernel(), packed_, draft_pivots_, weights, out);
}

void LowRankOperator::apply(const Context& context, const ConstMatRef& block, MatRef out) {
  const RowVec allowed = plain_error * draft_.faintest * column_norms(block);
  const RowVec scales = (allowed.array() > 0).select(allowed.cwiseInverse(), 0);
  apply_within(context, block, scales.asDiagonal(), out);
}

Mat LowRankOperator::apply_within(const Context& context, const ConstMatRef& block, const Mat& mix,
                                  MatRef out) {
  if (auto found = interpolate(context, *draft_.pivots, packed_, block, mix, draft_.most_pivots)) {
    kernel_product(context, draft_.pivots->kernel(), packed_, found->pivots, found->weights, out);
    return std::move(found->errors);
  }
  tiles(context).apply(context, block, out);
  return {};
}

double LowRankOperator::seconds_per_pass(const Context& context, Index width) const {
  const Mat block = Mat::Zero(draft_pivots_.count(), width);
  Mat image = block;
  const double seconds = least_seconds([&] {
    kernel_product(context, draft_.pivots->kernel(), draft_pivots_, draft_pivots_, block, image);
  });
  return fit_over_drafts * 2 * seconds * real(rows()) / real(draft_pivots_.count());
}

TileOperator<double>& LowRankOperator::tiles(const Context& context) {
  if (tiles_) return *tiles_;
  tiles_.emplace(context, rows(), kernel_tiles(context, draft_.pivots->kernel(), packed_), 0);
  warn_of_long_fit(context, rows(), tiles_->seconds_per_pass(context, usual_width));
  return *tiles_;
}

}  // namespace tcakit
