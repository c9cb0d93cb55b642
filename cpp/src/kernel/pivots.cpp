#include "base/input.h"
#include "base/parallel.h"
#include "kernel/low_rank.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// Each step takes the worst fitted of so many rows.
constexpr Index candidates = 4 * Pivots::step;
// Under this share of k(x, x), what the pivots leave of a row may be only rounding.
constexpr double least_remainder = 1e-13;
// A step takes no row that is fitted this much better than its worst. Rows that it has not drawn
// may be worse, and taking those after much better ones magnifies rounding.
constexpr double fall_in_step = 1e-2;
constexpr Index scanned_at_once = 2 * tile_size;

}  // namespace

Mat weighted_remainder(const Context& context, Mat kernel, const Mat& features, const Vec& roots) {
  add_symmetric_product(context, features.transpose(), features, kernel, -1);
  mirror(kernel);
  kernel = roots.asDiagonal() * kernel * roots.asDiagonal();
  return kernel;
}

double rough_norm(const Mat& matrix) {
  Vec vector = matrix.diagonal().cwiseAbs().cwiseSqrt();
  for (int step = 0; step < 6; ++step) vector = matrix * vector.stableNormalized();
  return std::max(vector.stableNorm(), matrix.diagonal().maxCoeff());
}

Pivots::Pivots(const Context& context, Rows rows, Span<double> weights, Kernel kernel,
               Packing packing, std::uint64_t seed)
    : context_(context),
      rows_(std::move(rows)),
      weights_(weights),
      kernel_(std::move(kernel)),
      packing_(std::move(packing)),
      random_(seed) {
  scan();
}

Rows Pivots::rows_of(Index first, Index end) const {
  return rows_.select_owned({places_.begin() + count(first), places_.begin() + count(end)});
}

void Pivots::solve_block(const Context& context, Index block, MatRef values) const {
  const Mat& own = lower_[block];
  const Index first = count(block);
  auto part = values.middleRows(first, own.rows());
  if (first > 0) add_product(context, own.leftCols(first), values.topRows(first), part, -1);
  solve_lower(context, own.rightCols(own.rows()), part);
}

void Pivots::solve_transposed(Index blocks, MatRef values) const {
  for (Index block = blocks - 1; block >= 0; --block) {
    const Mat& own = lower_[block];
    const Index first = count(block);
    auto part = values.middleRows(first, own.rows());
    solve_lower_transposed(context_, own.rightCols(own.rows()), part);
    add_product(context_, own.leftCols(first).transpose(), part, values.topRows(first), -1);
  }
}

Mat Pivots::features(const Context& context, const PackedRows<double>& rows) const {
  Mat values(count(), rows.count());
  kernel_block(context, kernel_, rows_.select(places_), rows, output_of(values));
  for (Index block = 0; block < blocks(); ++block) solve_block(context, block, values);
  return values;
}

void Pivots::scan() {
  totals_.resize(rows_.count());
  parallel_blocks(context_, rows_.count(), scanned_at_once, [&](Index first, Index size, int) {
    const Rows part = rows_.slice(first, size);
    const Vec whole = kernel_diagonal(kernel_, part);
    Vec left = whole;
    if (count() > 0) {
      const Context serial = context_.serial();
      left -= column_norms(features(serial, {serial, part, packing_})).cwiseAbs2().transpose();
    }
    for (Index i = 0; i < size; ++i) {
      totals_(first + i) =
          weight_at(weights_, first + i) * std::max(std::abs(left(i)), least_remainder * whole(i));
    }
  });
  std::partial_sum(totals_.begin(), totals_.end(), totals_.begin());
  scanned_blocks_ = blocks();
}

Pivots::PackedDraw Pivots::draw(Index count) {
  Draw drawn = draw_in_proportion(totals_, weights_, count, random_);
  PackedRows<double> packed(context_, rows_.select(drawn.places), packing_);
  return {std::move(drawn), std::move(packed)};
}

Pivots::Remainder Pivots::grow() {
  const PackedDraw drawn = draw(candidates);
  const Rows rows = rows_.select(drawn.places);
  const Mat known = features(context_, drawn.packed);
  Mat left(rows.count(), rows.count());
  kernel_block(context_, kernel_, rows, drawn.packed, output_of(left));
  const Vec floors = least_remainder * left.diagonal().cwiseProduct(drawn.weights);
  const Vec roots = drawn.weights.cwiseSqrt();
  left = weighted_remainder(context_, std::move(left), known, roots);

  const PivotedCholesky factor = pivoted_cholesky(
      context_, left, floors.cwiseMax(fall_in_step * left.diagonal().maxCoeff()), step);
  if (const Index added = length(factor.pivots); added > 0) {
    Mat& block = lower_.emplace_back(added, count() + added);
    block.leftCols(count()) = known(all, factor.pivots).transpose();
    block.rightCols(added) = Vec(roots(factor.pivots)).cwiseInverse().asDiagonal() * factor.lower();
    for (const Index k : factor.pivots) places_.push_back(drawn.places[k]);
  }
  return {rough_norm(left), left.trace()};
}

double Pivots::bytes(const Context& context, const Rows& rows, Index count) {
  const Index in_hand = std::max(candidates, scanned_at_once * context.threads());
  const double packed = packed_bytes(rows, 8) * real(2 * count + in_hand) / real(rows.count());
  return packed + 8 * real(rows.count() + count * (count + step) / 2 + count * in_hand +
                           4 * candidates * candidates);
}

bool ErrorDecay::hopeless(Index pivots, double error) {
  // An error falls faster than any power of the pivots, so the power so far is raised by this.
  constexpr double speed_up = 1.5;
  errors_.emplace_back(pivots, error);
  if (error <= 1) return false;
  if (!std::isfinite(error) || pivots >= most_) return true;
  const auto earlier = std::find_if(errors_.rbegin(), errors_.rend(), [&](const auto& entry) {
    return entry.first > 0 && 2 * entry.first <= pivots;
  });
  // An early verdict would save little, and is often wrong.
  if (earlier == errors_.rend() || 5 * pivots < most_) return false;
  const double power =
      std::log(earlier->second / error) / std::log(real(pivots) / real(earlier->first));
  return std::log(error) > speed_up * power * std::log(real(most_) / real(pivots));
}

}  // namespace tcakit
