#pragma once

#include "base/rows.h"
#include "kernel/operator.h"

namespace tcakit {

// K = X Xᵀ applied as X (Xᵀ v), or K = X for the primal kernel. A pass costs O(nnz).
class LinearOperator : public Operator {
 public:
  LinearOperator(const Context& context, const Rows& rows, bool primal);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat lift(const Context& context, Mat block) override;

  // Xᵀ block
  Mat to_features(const Context& context, const ConstMatRef& block) const;

  static double bytes(const Rows& rows, Index width);

 private:
  void from_features(const Context& context, const ConstMatRef& block, MatRef out) const;

  bool is_sparse_;
  Mat dense_;
  SparseMatrix sparse_, sparse_transposed_;
};

}  // namespace tcakit
