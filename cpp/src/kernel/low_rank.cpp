#include "kernel/low_rank.h"

#include "base/input.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

constexpr Index checked_rows = 512;
// So many blocks fill a tile.
constexpr Index blocks_at_once = tile_size / Pivots::step;
// A scan is taken whenever the trace has fallen by this factor, so that draws find the rows that
// are still badly fitted. On few pivots that costs little, so there are at least so many.
constexpr double fall_between_scans = 30;
constexpr Index fewest_pivots = 256;
// The draws have missed some rows if a scan finds this many times their trace.
constexpr double surprise = 2;

// With fewer rows or anchors, hardly any kernel has a rank that is low enough.
constexpr Index least_useful_pivots = 2000;
// This bounds the memory at about 400 MB.
constexpr Index most_pivots = 8192;
// What the first pivots may leave of the rows' own kernel matrix: its norm, for each row.
constexpr double first_remainder = 1e-5;
// The error is a root mean square over the rows, and that of a rare row may be many times as large.
constexpr double share_of_tolerance = 0.03;

// The error of a plain product with a unit vector, as a share of the faintest component.
constexpr double plain_error = 1e-7;
// The vectors in a pass over all tiles, for its forecast.
constexpr Index usual_width = 40;
// With its refinements and its basis, a fit takes about so many times as long as its inexact
// passes.
constexpr double fit_over_passes = 4;

}  // namespace

std::optional<double> cover(Pivots& pivots, double goal, Index most) {
  ErrorDecay decay(most);
  for (;;) {
    const Index before = pivots.count();
    const Pivots::Remainder left = pivots.grow();
    const bool done = (left.norm <= goal && before >= fewest_pivots) || pivots.count() == before;
    if (!done && decay.hopeless(before, left.norm / goal)) return std::nullopt;
    if (!done && fall_between_scans * left.trace > pivots.scanned_trace()) continue;
    if (pivots.scanned_blocks() == pivots.blocks()) return left.norm;
    pivots.scan();
    if (done && pivots.scanned_trace() <= surprise * left.trace) return left.norm;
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
  ErrorDecay decay(most);
  // With fewer pivots than the scan had, the draw need not hold the worst rows.
  for (Index first = 0, end = pivots.scanned_blocks();; first = end, end += blocks_at_once) {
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
    if (decay.hopeless(solved.rows(), error)) return std::nullopt;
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

std::optional<Mapping> interpolated_within(const Context& context, const Mapping& mapping,
                                           const Rows& rows, double tol) {
  const auto* const anchors = std::get_if<Anchors<double>>(&mapping.anchors);
  if (anchors == nullptr || !is_distance_kernel(mapping.kernel.type)) return std::nullopt;
  const Index most = std::min(most_useful_pivots(rows.count(), (*anchors)->count()), most_pivots);
  if (most < least_useful_pivots) return std::nullopt;

  Pivots pivots(context, rows, {}, mapping.kernel, (*anchors)->packing(), 0);
  if (!cover(pivots, first_remainder * real(rows.count()), most / 6)) return std::nullopt;
  const auto factors = as_eigen(mapping.weights);
  const PackedRows<double> few(
      context, rows.select_owned(spread_sample(rows.count(), tile_size, 0)), pivots.packing());
  Mat sample(few.count(), factors.cols());
  kernel_product(context, mapping.kernel, few, **anchors, factors, sample);
  const RowVec allowed = share_of_tolerance * tol *
                         std::sqrt(real(rows.count()) / real(tile_size)) *
                         column_norms(sample.rowwise() - sample.colwise().mean());
  if (!(allowed.minCoeff() > 0)) return std::nullopt;
  std::optional<Interpolant> found =
      interpolate(context, pivots, **anchors, factors, allowed.cwiseInverse().asDiagonal(), most);
  if (!found) return std::nullopt;
  return Mapping{mapping.kernel, mapping.n_features,
                 std::make_shared<const PackedRows<double>>(std::move(found->pivots)),
                 to_matrix(found->weights)};
}

LowRankOperator::LowRankOperator(const Context& context, const PackedRows<double>& packed,
                                 LowRankStart start, ProductError precision)
    : Operator(packed.count(), packed.count(), true, precision),
      packed_(packed),
      start_(std::move(start)),
      first_blocks_(start_.blocks),
      first_pivots_(context, start_.pivots->rows_of(0, first_blocks_), packed.packing()) {}

void LowRankOperator::apply_inexact(const Context& context, const ConstMatRef& block, MatRef out) {
  const Pivots& pivots = *start_.pivots;
  Mat weights(first_pivots_.count(), block.cols());
  kernel_product(context, pivots.kernel(), first_pivots_, packed_, block, weights);
  for (Index k = 0; k < first_blocks_; ++k) pivots.solve_block(context, k, weights);
  pivots.solve_transposed(first_blocks_, weights);
  kernel_product(context, pivots.kernel(), packed_, first_pivots_, weights, out);
}

void LowRankOperator::apply(const Context& context, const ConstMatRef& block, MatRef out) {
  const RowVec allowed = plain_error * start_.faintest * column_norms(block);
  const RowVec scales = (allowed.array() > 0).select(allowed.cwiseInverse(), 0);
  apply_within(context, block, scales.asDiagonal(), out);
}

Mat LowRankOperator::apply_within(const Context& context, const ConstMatRef& block, const Mat& mix,
                                  MatRef out) {
  if (auto found = interpolate(context, *start_.pivots, packed_, block, mix, start_.most_pivots)) {
    kernel_product(context, start_.pivots->kernel(), packed_, found->pivots, found->weights, out);
    return std::move(found->errors);
  }
  tiles(context).apply(context, block, out);
  return {};
}

double LowRankOperator::seconds_per_pass(const Context& context, Index width) const {
  const Mat block = Mat::Zero(first_pivots_.count(), width);
  Mat image = block;
  const double seconds = least_seconds([&] {
    kernel_product(context, start_.pivots->kernel(), first_pivots_, first_pivots_, block, image);
  });
  return fit_over_passes * 2 * seconds * real(rows()) / real(first_pivots_.count());
}

TileOperator<double>& LowRankOperator::tiles(const Context& context) {
  if (tiles_) return *tiles_;
  tiles_.emplace(context, rows(), kernel_tiles(context, start_.pivots->kernel(), packed_), 0);
  warn_of_long_fit(context, rows(), tiles_->seconds_per_pass(context, usual_width));
  return *tiles_;
}

}  // namespace tcakit
