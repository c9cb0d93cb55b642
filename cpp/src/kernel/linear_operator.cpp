#include "kernel/operator.h"
#include "linalg/multiply.h"

namespace tcakit {

// Columns that go through the features at once, of which there may be millions.
constexpr Index strip = 32;

// Rounding X to float32 moves a null eigenvalue of X Xᵀ by ε², but a null direction of X by ε.
LinearOperator::LinearOperator(const Context& context, const Rows& rows, bool primal)
    : Operator(rows.count(), primal ? rows.cols() : rows.count(), !primal,
               {!rows.single_precision() ? epsilon
                : primal                 ? 3e-8
                                         : 1e-14,
                4 * epsilon, std::min(rows.count() - 1, rows.cols())}),
      is_sparse_(rows.sparse()) {
  if (is_sparse_) {
    sparse_ = rows.to_sparse(context);
    sparse_transposed_ = transposed(sparse_);
  } else {
    dense_ = rows.to_dense(context);
  }
}

void LinearOperator::apply(const Context& context, const ConstMatRef& block, MatRef out) {
  if (!symmetric()) {
    from_features(context, block, out);
    return;
  }
  for (Index left = 0; left < block.cols(); left += strip) {
    const Index width = std::min(strip, block.cols() - left);
    from_features(context, to_features(context, block.middleCols(left, width)),
                  out.middleCols(left, width));
  }
}

Mat LinearOperator::lift(const Context& context, Mat block) {
  if (symmetric()) return block;
  return to_features(context, block);
}

Mat LinearOperator::to_features(const Context& context, const ConstMatRef& block) const {
  if (!is_sparse_) return product(context, dense_.transpose(), block);
  Mat out(sparse_.cols, block.cols());
  multiply(context, sparse_transposed_, block, out);
  return out;
}

void LinearOperator::from_features(const Context& context, const ConstMatRef& block,
                                   MatRef out) const {
  if (is_sparse_) {
    multiply(context, sparse_, block, out);
  } else {
    multiply(context, dense_, block, out);
  }
}

double LinearOperator::bytes(const Rows& rows, Index width) {
  return static_cast<double>(rows.stored_values() * (rows.sparse() ? 64 : 8) +
                             rows.cols() * (std::max(2 * width, strip) + 2) * 8);
}

}  // namespace tcakit
