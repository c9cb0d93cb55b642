#pragma once

#include "base/buffer.h"
#include "base/rows.h"

namespace tcakit {

// The point that is taken off every row, so that the dot-product form of a distance keeps its
// digits when the features have a large offset.

// The column medians of a few rows. Unlike the mean, they ignore outliers and keep zeros zero.
std::vector<Entry> robust_centre(const Rows& rows);

// A point near those medians that can be taken off every row with no rounding, in the rows' own
// precision. A median of 10⁷ would wipe out the differences among a column's values near 1.
std::vector<Entry> lossless_centre(const Rows& rows);

using simd::tile_area;
using simd::tile_size;

// What rows must share if they are to meet in a tile.
struct Packing {
  bool sparse = false;
  bool l1_norms = false;
  // Taken off every row, so that the dot-product form of a distance keeps its digits.
  std::vector<Entry> centre;
};

bool is_distance_kernel(KernelType type);
// Whether the rows, or their directions, are the kernel's own features.
bool is_dot_kernel(KernelType type);
// Whether no kernel matrix can have a negative eigenvalue, as far as the kernel's form shows.
bool is_semidefinite(const Kernel& kernel);

Packing packing_for(const Rows& rows, KernelType type);
// Centred on the medians even where that rounds, for work that needs small norms above all.
Packing median_packing(const Rows& rows);

// Up to tile_size sparse rows, by feature: group g is entries starts[g] to starts[g + 1].
template <class T>
struct SparsePanel {
  std::vector<std::int32_t> features;
  std::vector<Index> starts;
  std::vector<std::uint8_t> rows;
  std::vector<T> values;
};

// Rows in panels of tile_size, each stored feature by feature, as the tile loops read them.
template <class T>
class PackedRows {
 public:
  enum class Input : std::uint8_t { raw, centred };

  PackedRows(const Context& context, const Rows& rows, Packing packing, Input input = Input::raw);

  Index count() const { return count_; }
  Index cols() const { return cols_; }
  Index panels() const { return ceil_div(count_, tile_size); }
  Index height(Index panel) const { return std::min(tile_size, count_ - panel * tile_size); }
  const Packing& packing() const { return packing_; }

  // Feature k of the panel's row i is at [k · stride() + i].
  const T* dense(Index panel) const { return dense_.data() + panel * cols_ * stride_; }
  Index stride() const { return stride_; }
  const SparsePanel<T>& sparse(Index panel) const { return sparse_[panel]; }

  // Squared Euclidean or L1 norms, padded with zeros to tile_size.
  const T* norms(Index panel) const { return &norms_[panel * tile_size]; }
  T largest_norm(Index panel) const { return largest_norms_[panel]; }

  // The centred rows again, from whichever form they are in.
  Matrix unpack_dense() const;
  SparseMatrix unpack_sparse() const;
  std::vector<std::vector<Entry>> unpack_panel(Index panel) const;

 private:
  // A cache line past a power of two, so that a panel's features spread over the cache's sets.
  static constexpr Index full_stride = tile_size + 64 / sizeof(T);

  void pack_dense(const Rows& rows, Index panel, const RowVec& centre);
  void pack_sparse(const Rows& rows, Index panel, const std::vector<Entry>& centre);

  Index count_, cols_, stride_;
  Packing packing_;
  Buffer<T> dense_;
  std::vector<SparsePanel<T>> sparse_;
  std::vector<T> norms_, largest_norms_;
};

// An upper estimate of the memory of PackedRows with elements of this size.
double packed_bytes(const Rows& rows, Index element_size);

// When a distance kernel can be taken in single precision, on rows that hold more digits.

// −ln k(x, centre) for the farthest row x, as gamma times its norm. Rounding a row moves it by a
// share of its distance from the centre. Infinite for a kernel that is not one of distances, and
// where gamma is too far from 1 for single precision to hold the distances.
double reach_of(const Context& context, const Rows& rows, const Kernel& kernel);

// The same rows in single precision.
std::shared_ptr<const PackedRows<float>> rounded_copy(const Context& context,
                                                      const PackedRows<double>& rows);

}  // namespace tcakit
