#pragma once

#include "base/buffer.h"
#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// Some rows in single precision, whose products take half the time. The columns are kept in bands
// as wide as a tile, each of which is compact in memory.
class RoundedBlock {
 public:
  using Band = StridedMap<float>;
  static constexpr Index band_width = simd::tile_size;

  // The values are not set.
  RoundedBlock(Index rows, Index cols)
      : rows_(rows), cols_(cols), memory_(bands() * rows * stride) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index bands() const { return ceil_div(cols_, band_width); }
  // The columns from k · band_width on.
  Band band(Index k) const {
    return {memory_.data() + k * rows_ * stride, rows_,
            std::min(band_width, cols_ - k * band_width), Eigen::OuterStride<>(stride)};
  }

  // c ← c + scale · thisᵀ other, where that is symmetric. The sums over these rows are in single
  // precision. Only c's lower triangle is right afterwards.
  void add_gram(const Context& context, const RoundedBlock& other, double scale, MatRef c) const;

 private:
  // An odd number of cache lines, so that a band's rows spread over the cache's sets.
  static constexpr Index stride = band_width + 16;

  Index rows_, cols_;
  Buffer<float> memory_;
};

}  // namespace tcakit
