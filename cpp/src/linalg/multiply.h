#pragma once

// Threaded products at the processor's full vector width. Eigen's own would run at baseline speed.

#include "base/buffer.h"
#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// Any Eigen matrix, block or transpose, without a copy.
struct Operand {
  simd::Strided<double> values;
  Index rows, cols;

  template <class Expression>
  Operand(const Expression& e)
      : values{e.data(), e.rowStride(), e.colStride()}, rows(e.rows()), cols(e.cols()) {}

  Operand block(Index row, Index col, Index height, Index width) const {
    Operand part = *this;
    part.values.data += row * values.row_stride + col * values.col_stride;
    part.rows = height;
    part.cols = width;
    return part;
  }
};

// c ← a b
void multiply(const Context& context, const Operand& a, const Operand& b, MatRef c);
Mat product(const Context& context, const Operand& a, const Operand& b);

// c ← c + scale · a b
void add_product(const Context& context, const Operand& a, const Operand& b, MatRef c,
                 double scale = 1);

// The same where a b is symmetric, at half the cost. Only c's lower triangle is right afterwards.
void add_symmetric_product(const Context& context, const Operand& a, const Operand& b, MatRef c,
                           double scale = 1);
Mat symmetric_product(const Context& context, const Operand& a, const Operand& b);

// Multiplies row i by factors[i]. An empty list changes nothing.
void scale_rows(const Context& context, MatRef block, Span<double> factors);

// Each row counts with its weight. An empty list weighs all by 1.
RowVec column_sums(const Context& context, const ConstMatRef& block, Span<double> weights = {});
void add_to_rows(const Context& context, const RowVec& row, MatRef block);

RowVec column_norms(const ConstMatRef& block);

void append_rows(Mat& matrix, const ConstMatRef& rows);
void append_entries(Vec& list, const Vec& entries);

// Grows a symmetric matrix by new last columns, and by their transposes as last rows.
void border(Mat& symmetric, const Mat& columns);

// Copies the lower triangle to the upper.
void mirror(MatRef c);

// c ← a b
void multiply(const Context& context, const SparseMatrix& a, const ConstMatRef& b, MatRef c);

SparseMatrix transposed(const SparseMatrix& a);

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
