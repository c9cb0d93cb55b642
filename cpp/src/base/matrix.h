#pragma once

#include <Eigen/Core>
#include <limits>

#include "tcakit/views.h"

namespace tcakit {

using Mat = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vec = Eigen::VectorXd;
using RowVec = Eigen::RowVectorXd;
using MatRef = Eigen::Ref<Mat>;
using ConstMatRef = Eigen::Ref<const Mat>;
using MatMap = Eigen::Map<Mat, Eigen::Unaligned, Eigen::OuterStride<>>;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

// An odd number of cache lines of doubles, so that rows spread over the cache's sets.
constexpr Index padded_stride(Index cols) { return round_up(cols + 8, 16) - 8; }

template <class Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

inline Eigen::Map<Mat> as_eigen(Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

inline Eigen::Map<const Mat> as_eigen(const Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

inline Matrix to_matrix(const ConstMatRef& values) {
  Matrix matrix(values.rows(), values.cols());
  as_eigen(matrix) = values;
  return matrix;
}

inline void scale_columns(MatRef matrix, const RowVec& factors) {
  for (Index i = 0; i < matrix.rows(); ++i) matrix.row(i).array() *= factors.array();
}

inline MatrixView view_of(const Mat& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

}  // namespace tcakit
