#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

struct EigenPairs {
  Vec values;  // descending
  Mat vectors;
};

// The `count` largest eigenpairs of a symmetric matrix. Where the diagonal spans many orders of
// magnitude, the small pairs keep their relative accuracy.
EigenPairs largest_eigenpairs(const Context& context, const ConstMatRef& a, Index count);

// Kernel PCA on landmarks: from their kernel matrix, the axes that take a row's kernel with them to
// its principal components. There are at most `count`, and none whose variance is under
// `least_share` of the first one's. The kernel matrix is left centred.
Mat kernel_pca_axes(const Context& context, Mat& kernel, Index count, double least_share);

// Axes that span nearly the same, in a third of the time: one step of the power method, from the
// factor of a pivoted Cholesky decomposition. They are not sorted by variance.
Mat leading_axes(const Context& context, Mat& kernel, Index count, double least_share);

// The positions of the values, largest first.
std::vector<Index> descending_order(const Vec& values);

// The largest positive eigenpairs of G Gᵀ − L Lᵀ, at most `count` of them, from the factors G and L
// alone. However far the rows' lengths spread, each pair keeps its relative accuracy, and so does
// each entry of a vector. It takes some twenty times as long as largest_eigenpairs.
EigenPairs jacobi_eigenpairs(const Context& context, const Mat& gain, const Mat& loss, Index count);

}  // namespace tcakit
