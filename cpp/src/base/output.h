#pragma once

#include <algorithm>

#include "base/matrix.h"
#include "simd/table.h"

namespace tcakit {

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
