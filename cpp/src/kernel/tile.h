#pragma once

// A tile holds tile_size × tile_size values, row-major: one panel of rows against another.

#include "kernel/packed_rows.h"

namespace tcakit {

template <class T>
struct PanelPair {
  const PackedRows<T>& left;
  Index i;
  const PackedRows<T>& right;
  Index j;
};

// Squared Euclidean distances in the dot-product form, or L1 distances if the packing says so.
template <class T>
simd::DistanceTile<T> distance_tile(const Context& context, const PanelPair<T>& pair, T* tile);

// That form is off by at most this times ‖x‖² + ‖y‖², for doubles with so many features.
inline double distance_slack(Index cols) { return 2 * static_cast<double>(cols + 8) * epsilon; }

// A distance has cancelled if it is this many times smaller than ‖x‖² + ‖y‖². Short of that, its
// relative error is about 2e-13 in double precision and 2e-6 in single.
template <class T>
constexpr T cancellation_limit = sizeof(T) == 8 ? 1000 : 20;

template <class T>
bool has_cancelled(T distance, T norms) {
  return distance * cancellation_limit<T> < norms;
}

// The same distances, but taken from the rows' differences wherever they could cancel, unless the
// two norms add up to no more than `harmless`.
template <class T>
simd::DistanceTile<T> accurate_distance_tile(const Context& context, const PanelPair<T>& pair,
                                             T harmless, T* tile);

// The kernel must have its gamma, and for cosine the rows must have unit length. A distance
// kernel's values have `less` taken off.
template <class T>
void kernel_tile(const Context& context, const Kernel& kernel, const PanelPair<T>& pair, T* tile,
                 T less = 0);

// out ← k(rows, columns). The rows are packed a panel at a time.
template <class T>
void kernel_block(const Context& context, const Kernel& kernel, const Rows& rows,
                  const PackedRows<T>& columns, const OutputView& out);

// Σ sᵢ k(xᵢ, xᵢ) over the rows, whose weights are s.
double kernel_trace(const Kernel& kernel, const Rows& rows, Span<double> weights);
// k(x, x) for each row.
Vec kernel_diagonal(const Kernel& kernel, const Rows& rows);

inline Rows kernel_rows(const Rows& rows, const Kernel& kernel) {
  return rows.unit_length(kernel.type == KernelType::cosine);
}

// One tile of scratch memory for each worker.
template <class T>
class TileScratch {
 public:
  explicit TileScratch(const Context& context) : memory_(context.threads() * tile_area) {}
  T* operator[](int worker) const { return memory_.data() + worker * tile_area; }

 private:
  Buffer<T> memory_;
};

template <class T>
auto tile_map(T* tile, Index rows, Index cols) {
  using Tile =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Tile, Tile>, Eigen::Unaligned,
                    Eigen::OuterStride<tile_size>>(tile, rows, cols);
}

// out ← k(left, right) · block, with no tile kept. It uses all threads, whichever side is the short
// one, and their number does not change the result.
void kernel_product(const Context& context, const Kernel& kernel, const PackedRows<double>& left,
                    const PackedRows<double>& right, const ConstMatRef& block, MatRef out);

// The most memory that it takes for a block of this width.
double kernel_product_bytes(Index width);

}  // namespace tcakit
