#pragma once

#include <cstddef>

// Eigen resizes a matrix by freeing its values and then allocating. If that fails, the matrix
// keeps the freed pointer and frees it again as the stack unwinds. This overload of the function
// that frees is the better match for Eigen's calls, and clears the pointer. It must come before
// Eigen, so no source includes an Eigen header ahead of this one.
namespace Eigen::internal {
template <class T, bool aligned>
void conditional_aligned_delete_auto(T*& values, std::ptrdiff_t size);
}

#include <Eigen/Core>
#include <limits>
#include <numeric>
#include <utility>

#include "tcakit/views.h"

template <class T, bool aligned>
void Eigen::internal::conditional_aligned_delete_auto(T*& values, std::ptrdiff_t size) {
  conditional_aligned_delete_auto<T, aligned>(std::exchange(values, nullptr),
                                              static_cast<std::size_t>(size));
}

namespace tcakit {

using Eigen::indexing::all;

using Mat = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vec = Eigen::VectorXd;
using RowVec = Eigen::RowVectorXd;
using MatRef = Eigen::Ref<Mat>;
using ConstMatRef = Eigen::Ref<const Mat>;
template <class T>
using StridedMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                              Eigen::Unaligned, Eigen::OuterStride<>>;
using MatMap = StridedMap<double>;

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double single_epsilon = std::numeric_limits<float>::epsilon();

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

// An odd number of cache lines of doubles, so that rows spread over the cache's sets.
constexpr Index padded_stride(Index cols) { return round_up(cols + 8, 16) - 8; }

template <class Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

// A count as a term of a formula.
constexpr double real(Index count) { return static_cast<double>(count); }

// 0, 1, 2 and so on.
inline std::vector<Index> positions(Index count) {
  std::vector<Index> found(count);
  std::iota(found.begin(), found.end(), 0);
  return found;
}

// Rows with no list of weights each weigh 1.
inline double weight_at(Span<double> weights, Index row) {
  return weights.empty() ? 1 : weights[row];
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
