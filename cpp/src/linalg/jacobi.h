#pragma once

#include "linalg/symmetric_eigen.h"

namespace tcakit {

// The largest positive eigenpairs of G Gᵀ − L Lᵀ, at most `count` of them, from the factors G and L
// alone. However far the rows' lengths spread, each pair keeps its relative accuracy, and so does
// each entry of a vector. It takes some twenty times as long as largest_eigenpairs.
EigenPairs jacobi_eigenpairs(const Context& context, const Mat& gain, const Mat& loss, Index count);

}  // namespace tcakit
