#pragma once

#include "base/rows.h"

namespace tcakit {

// Refuses a view that is empty or whose CSR structure is broken. Reads no value.
void check_layout(const MatrixView& view, const char* name);

enum class Missing : std::uint8_t { refused, allowed };

// check_layout, and as a rule refuses NaN and infinity. It names the first place.
void check_matrix(const Context& context, const MatrixView& view, const char* name,
                  Missing missing = Missing::refused);

// check_matrix on both, which must have the same features.
void check_samples(const Context& context, const MatrixView& X, const MatrixView& Y);

// Refuses a dense matrix that is not square, or not symmetric up to rounding.
void check_symmetric(const Context& context, const Rows& rows, const char* name);

void check_output(const OutputView& out, Index rows, Index cols);

// Refuses a list that is not empty and has no entry for each row, or a negative or non-finite one.
void check_weights(Span<double> weights, Index rows);

void check_positive(double value, const char* name);

// The first row that differs from row 0.
std::optional<Index> first_distinct_row(const Context& context, const Rows& rows);

inline OutputView output_of(MatRef matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.outerStride(), 1};
}

inline OutputView part_of(OutputView out, Index row, Index col, Index rows, Index cols) {
  const Index element_size = out.scalar == Scalar::float32 ? sizeof(float) : sizeof(double);
  out.values =
      static_cast<char*>(out.values) + (row * out.row_stride + col * out.col_stride) * element_size;
  out.rows = rows;
  out.cols = cols;
  return out;
}

// Fills `out` from a block whose rows are contiguous.
template <class T>
void write_block(simd::Strided<T> block, const OutputView& out) {
  const auto write = [&](auto* to) {
    using Element = std::remove_pointer_t<decltype(to)>;
    for (Index i = 0; i < out.rows; ++i) {
      const T* const row = block.data + i * block.row_stride;
      for (Index j = 0; j < out.cols; ++j) {
        to[i * out.row_stride + j * out.col_stride] = static_cast<Element>(row[j]);
      }
    }
  };
  if (out.scalar == Scalar::float32) {
    write(static_cast<float*>(out.values));
  } else {
    write(static_cast<double*>(out.values));
  }
}

}  // namespace tcakit
