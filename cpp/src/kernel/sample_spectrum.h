#pragma once

// What a sample of the rows shows of the leading eigenpairs of a distance kernel, for a fit of
// `count` components.

#include "base/rows.h"
#include "tcakit/options.h"

namespace tcakit {

struct Faintest {
  double largest = 0;  // of K's eigenvalues, over the number of rows
  double share = 0;    // of that, for the eigenvalue that goes with the last component
};
// Both are 0 if the rows are too few for a sample.
Faintest faintest_eigenvalue(const Context& context, const Rows& rows, const Kernel& kernel,
                             Index count);

// Whether single precision is likely to resolve the last of the components.
bool drafts_resolve(const Context& context, const Rows& rows, const Kernel& kernel, Index count);

// Estimates of K's leading eigenvectors, of any length: the wanted ones, and those whose values are
// near enough to slow an iteration. With `known` other vectors, they fill a block of whole cache
// lines. There are none if that block would be wider than `most`.
Mat guess_eigenvectors(const Context& context, const Rows& rows, const Kernel& kernel, Index count,
                       Index known, Index most);

// The sample from which so many are estimated, each to within a tenth or so.
constexpr Index guess_sample(Index most) { return std::max<Index>(1024, 8 * most); }

}  // namespace tcakit
