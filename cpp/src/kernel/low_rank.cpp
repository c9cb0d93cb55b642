#include "kernel/low_rank.h"

#include "base/output.h"
#include "kernel/kernel_product.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

constexpr Index checked_rows = 512;
// So many blocks fill a tile.
constexpr Index blocks_at_once = tile_size / Pivots::step;
// A survey is taken whenever the trace has fallen by this factor, so that draws find the rows that
// are still badly fitted. On few pivots that costs little, so there are at least so many.
constexpr double fall_between_surveys = 30;
constexpr Index fewest_pivots = 256;
// The draws have missed some rows if a survey finds this many times their trace.
constexpr double surprise = 2;

}  // namespace

std::optional<double> cover(Pivots& pivots, double goal, Index most) {
  Descent descent(most);
  for (;;) {
    const Index before = pivots.count();
    const Pivots::Remainder left = pivots.grow();
    const bool done = (left.norm <= goal && before >= fewest_pivots) || pivots.count() == before;
    if (!done && descent.hopeless(before, left.norm / goal)) return std::nullopt;
    if (!done && fall_between_surveys * left.trace > pivots.surveyed_trace()) continue;
    if (pivots.surveyed_blocks() == pivots.blocks()) return left.norm;
    pivots.survey();
    if (done && pivots.surveyed_trace() <= surprise * left.trace) return left.norm;
    if (pivots.count() >= std::max(most, 2 * fewest_pivots)) return std::nullopt;
  }
}

std::optional<Interpolant> interpolate(const Context& context, Pivots& pivots,
                                       const PackedRows<double>& anchors,
                                       const ConstMatRef& factors, const Mat& mix, Index most) {
  const Pivots::PackedDraw check = pivots.draw(checked_rows);
  const Index checked = check.packed.count(), width = mix.rows();
  Mat missed(checked, width);
  kernel_product(context, pivots.kernel(), check.packed, anchors, factors, missed);
  Mat solved(0, checked + width);  // L⁻¹ [k(pivots, checked rows), values(pivots)]
  Descent descent(most);
  // With fewer pivots than the survey had, the draw need not hold the worst rows.
  for (Index first = 0, end = pivots.surveyed_blocks();; first = end, end += blocks_at_once) {
    for (Index k = pivots.blocks(); k < end; ++k) pivots.grow();
    end = std::min(end, pivots.blocks());
    if (end == first) return std::nullopt;
    const Rows added = pivots.rows_of(first, end);
    solved.conservativeResize(pivots.count(end), Eigen::NoChange);
    auto last = solved.bottomRows(added.count());
    kernel_block(context, pivots.kernel(), added, check.packed, output_of(last.leftCols(checked)));
    kernel_product(context, pivots.kernel(), {context, added, pivots.packing()}, anchors, factors,
                   last.rightCols(width));
    for (Index block = first; block < end; ++block) pivots.solve_block(context, block, solved);
    add_product(context, last.leftCols(checked).transpose(), last.rightCols(width), missed, -1);

    const Mat weighted = check.weights.cwiseSqrt().asDiagonal() * missed;
    const double error = column_norms(product(context, weighted, mix)).maxCoeff();
    if (error <= 1) {
      Mat weights = solved.rightCols(width);
      pivots.solve_transposed(end, weights);
      return Interpolant{{context, pivots.rows_of(0, end), pivots.packing()},
                         std::move(weights),
                         symmetric_product(context, weighted.transpose(), weighted)};
    }
    if (descent.hopeless(solved.rows(), error)) return std::nullopt;
  }
}

Index most_useful_pivots(Index rows, Index anchors) {
  // An interpolation takes r (rows + anchors) values of the kernel, and its factor 4 r³ / 3
  // operations.
  const double values = real(rows) * real(anchors);
  return std::lround(std::min(2 * values / (3 * real(rows + anchors)), 3 * std::cbrt(values)));
}

double interpolation_bytes(const Context& context, const Rows& rows, Index most, Index functions) {
  const Index pivots = most + blocks_at_once * Pivots::step;
  return Pivots::bytes(context, rows, pivots) + kernel_product_bytes(functions) +
         8 * real((pivots + 3 * functions) * (checked_rows + 2 * functions));
}

}  // namespace tcakit
