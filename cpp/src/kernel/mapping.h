#pragma once

#include "kernel/packed_rows.h"

namespace tcakit {

template <class T>
using Anchors = std::shared_ptr<const PackedRows<T>>;
// A kernel function takes its rows as they are.
using PlainAnchors = std::shared_ptr<const OwnedRows>;
using AnyAnchors = std::variant<std::monostate, Anchors<double>, Anchors<float>, PlainAnchors>;

// x ↦ k(x, anchors) · weights. With no anchors it is x · weights, for cosine after scaling x.
struct Mapping {
  Kernel kernel;
  Index n_features = 0;
  AnyAnchors anchors;
  Matrix weights;
  // With no anchors: the features that the weights' rows belong to, if not all of them.
  std::vector<Index> columns{};
  // Typical values of the kernel with packed anchors, or nothing. They are taken off before the
  // product and put back after it, so that its terms are small. Model files do not hold them.
  RowVec shift{};
  // Set with the shift: the weights in single precision, and the shift times the weights.
  std::vector<float> rounded_weights{};
  RowVec offset{};

  // A panel of rows at a time, so memory does not grow with their number.
  void apply(const Context& context, const Rows& rows, const OutputView& out) const;
  Mat apply(const Context& context, const Rows& rows) const;
};

// A mapping with anchors in double precision as one in single, which takes half the time.
Mapping rounded(const Context& context, Mapping mapping, RowVec shift);

// The same with a typical shift, if on a sample of these rows that
// moves no component by over `allowance` of its spread. Otherwise, the mapping as it is.
Mapping rounded_within(const Context& context, const Mapping& mapping, const Rows& rows,
                       double allowance);

// What a sample of the rows shows of the leading eigenpairs of a distance kernel, for a fit of
// `count` components.

struct Faintest {
  double largest = 0;  // of K's eigenvalues, over the number of rows
  double share = 0;    // of that, for the eigenvalue that goes with the last component
};
// Both are 0 if the rows are too few for a sample.
Faintest faintest_eigenvalue(const Context& context, const Rows& rows, const Kernel& kernel,
                             Index count);

// Whether single precision is likely to resolve the last of the components.
bool single_precision_resolves(const Context& context, const Rows& rows, const Kernel& kernel,
                               Index count);

// Estimates of K's leading eigenvectors, of any length: the wanted ones, and those whose values are
// near enough to slow an iteration. With `known` other vectors, they fill a block of whole cache
// lines. There are none if that block would be wider than `most`.
Mat sample_eigenvectors(const Context& context, const Rows& rows, const Kernel& kernel, Index count,
                        Index known, Index most);

// The sample from which so many are estimated, each to within a tenth or so.
constexpr Index warm_start_sample(Index most) { return std::max<Index>(1024, 8 * most); }

}  // namespace tcakit
