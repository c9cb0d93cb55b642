#pragma once

#include <vector>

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

// The positions of the values, largest first.
std::vector<Index> descending_order(const Vec& values);

}  // namespace tcakit
