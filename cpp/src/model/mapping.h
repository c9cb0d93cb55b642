#pragma once

#include <memory>
#include <variant>

#include "kernel/packed_rows.h"

namespace tcakit {

template <class T>
using Anchors = std::shared_ptr<const PackedRows<T>>;

// x ↦ k(x, anchors) · weights. With no anchors it is x · weights, for cosine after scaling x.
struct Mapping {
  Kernel kernel;
  Index n_features = 0;
  std::variant<std::monostate, Anchors<double>, Anchors<float>> anchors;
  Matrix weights;

  // A panel of rows at a time, so memory does not grow with their number.
  void apply(const Context& context, const Rows& rows, const OutputView& out) const;
  Mat apply(const Context& context, const Rows& rows) const;
};

}  // namespace tcakit
