#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace tcakit {

using Index = std::ptrdiff_t;

// Consecutive values in the caller's memory.
template <class T>
struct Span {
  const T* data = nullptr;
  Index size = 0;

  Span() = default;
  Span(const T* first, Index count) : data(first), size(count) {}
  Span(const std::vector<T>& values) : Span(values.data(), static_cast<Index>(values.size())) {}

  bool empty() const { return size == 0; }
  const T& operator[](Index i) const { return data[i]; }
  const T* begin() const { return data; }
  const T* end() const { return data + size; }
};

// All arithmetic is in double precision, with one exception. The exact routes compute the kernel of
// float32 data in single precision, unless it is a linear, cosine, primal or function kernel.
enum class Scalar : std::uint8_t { float64, float32, uint8, int16, int32, int64 };

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, double>) {
    return Scalar::float64;
  } else if constexpr (std::is_same_v<T, float>) {
    return Scalar::float32;
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return Scalar::uint8;
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    return Scalar::int16;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return Scalar::int32;
  } else {
    static_assert(std::is_same_v<T, std::int64_t>, "see tcakit::Scalar for the element types");
    return Scalar::int64;
  }
}

// A dense or CSR matrix in the caller's memory. It is only read, and only during a call.
struct MatrixView {
  const void* values = nullptr;
  Scalar scalar = Scalar::float64;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  // dense only; in elements, of either sign
  Index col_stride = 0;
  const void* offsets = nullptr;  // CSR only
  const void* columns = nullptr;
  Scalar index_scalar = Scalar::int32;

  MatrixView() = default;

  template <class T>
  MatrixView(const T* data, Index n_rows, Index n_cols, Index row_step, Index col_step)
      : values(data),
        scalar(scalar_of<T>()),
        rows(n_rows),
        cols(n_cols),
        row_stride(row_step),
        col_stride(col_step) {}

  // Row-major, with no padding.
  template <class T>
  MatrixView(const T* data, Index n_rows, Index n_cols)
      : MatrixView(data, n_rows, n_cols, n_cols, 1) {}

  // Row i holds entries offsets[i] to offsets[i + 1], with columns in increasing order.
  template <class T, class I>
  static MatrixView csr(const T* data, const I* columns, const I* offsets, Index rows, Index cols) {
    static_assert(std::is_same_v<I, std::int32_t> || std::is_same_v<I, std::int64_t>);
    MatrixView view(data, rows, cols, 0, 0);
    view.offsets = offsets;
    view.columns = columns;
    view.index_scalar = scalar_of<I>();
    return view;
  }

  bool sparse() const { return offsets != nullptr; }
};

// A float or double matrix in the caller's memory, for the library to fill.
struct OutputView {
  void* values;
  Scalar scalar;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;

  template <class T>
  OutputView(T* data, Index n_rows, Index n_cols, Index row_step, Index col_step)
      : values(data),
        scalar(scalar_of<T>()),
        rows(n_rows),
        cols(n_cols),
        row_stride(row_step),
        col_stride(col_step) {
    static_assert(std::is_floating_point_v<T>);
  }

  template <class T>
  OutputView(T* data, Index n_rows, Index n_cols) : OutputView(data, n_rows, n_cols, n_cols, 1) {}
};

// A row-major result that owns its values.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(Index n_rows, Index n_cols) : rows(n_rows), cols(n_cols), values(n_rows * n_cols) {}

  double operator()(Index row, Index col) const { return values[row * cols + col]; }
  double& operator()(Index row, Index col) { return values[row * cols + col]; }
  operator MatrixView() const { return {values.data(), rows, cols}; }
  OutputView output() { return {values.data(), rows, cols}; }
};

// A CSR result that owns its values.
struct SparseMatrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;

  operator MatrixView() const {
    return MatrixView::csr(values.data(), columns.data(), offsets.data(), rows, cols);
  }
};

}  // namespace tcakit
