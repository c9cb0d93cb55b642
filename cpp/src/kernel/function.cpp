#include "kernel/function.h"

#include "base/input.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

Rows block_from(const Rows& rows, Index first, Index side = function_side) {
  return rows.slice(first, std::min(side, rows.count() - first));
}

Matrix checked_call(const KernelFunction& function, const MatrixView& A, const MatrixView& B) {
  Matrix block = function(A, B);
  require(block.rows == A.rows && block.cols == B.rows && length(block.values) == A.rows * B.rows,
          "the kernel function gave shape (", block.rows, ", ", block.cols, ") for blocks of ",
          A.rows, " and ", B.rows, " rows; it must give (", A.rows, ", ", B.rows, ")");
  require(as_eigen(block).allFinite(), "the kernel function gave ",
          as_eigen(block).hasNaN() ? "NaN" : "infinity", "; every value must be finite");
  return block;
}

}  // namespace

void function_block(const Context& context, const KernelFunction& function, const Rows& rows,
                    const Rows& columns, MatRef out) {
  for (Index top = 0; top < rows.count(); top += function_side) {
    const OwnedRows A(context, block_from(rows, top), columns.sparse());
    for (Index left = 0; left < columns.count(); left += function_side) {
      context.poll();
      const OwnedRows B(context, block_from(columns, left), columns.sparse());
      const Matrix block = checked_call(function, A.view(), B.view());
      out.block(top, left, block.rows, block.cols) = as_eigen(block);
    }
  }
}

double function_trace(const Context& context, const KernelFunction& function, const Rows& rows,
                      bool sparse, Span<double> weights) {
  constexpr Index side = 128;  // smaller blocks waste less on entries off the diagonal
  double trace = 0;
  for (Index first = 0; first < rows.count(); first += side) {
    const OwnedRows A(context, block_from(rows, first, side), sparse);
    const Matrix block = checked_call(function, A.view(), A.view());
    for (Index i = 0; i < block.rows; ++i) trace += weight_at(weights, first + i) * block(i, i);
  }
  return trace;
}

double function_bytes(const Rows& rows) {
  const double side = real(std::min(function_side, rows.count()));
  return 4 * OwnedRows::bytes(rows) * side / real(rows.count()) + 4 * 8 * side * side;
}

FunctionOperator::FunctionOperator(KernelFunction function, const Rows& rows, double bytes)
    : Operator(rows.count(), rows.count(), true, {epsilon, 4 * epsilon}),
      function_(std::move(function)),
      data_(rows),
      spare_bytes_(bytes) {}

Mat FunctionOperator::block_at(const Context& context, Index top, Index left) const {
  const Rows rows = block_from(data_, top);
  const Rows columns = block_from(data_, left);
  Mat block(rows.count(), columns.count());
  function_block(context, function_, rows, columns, block);
  if (top == left) {
    check_symmetric(context, Rows(view_of(block)), "the kernel function's matrix");
    mirror(block);
  }
  return block;
}

void FunctionOperator::apply(const Context& context, const ConstMatRef& block, MatRef out) {
  const auto visit = [&](Index top, Index left, const Mat& k) {
    add_product(context, k, block.middleRows(left, k.cols()), out.middleRows(top, k.rows()));
    if (top == left) return;
    add_product(context, k.transpose(), block.middleRows(top, k.rows()),
                out.middleRows(left, k.cols()));
  };
  out.setZero();
  Index slot = 0;
  for (Index top = 0; top < rows(); top += function_side) {
    context.advance(std::pow(real(top) / real(rows()), 2));
    for (Index left = 0; left <= top; left += function_side, ++slot) {
      if (slot < length(stored_)) {
        visit(top, left, stored_[slot]);
        continue;
      }
      Mat values = block_at(context, top, left);
      visit(top, left, values);
      if (slot > length(stored_) || 8 * real(values.size()) > spare_bytes_) continue;
      spare_bytes_ -= 8 * real(values.size());
      stored_.push_back(std::move(values));
    }
  }
}

}  // namespace tcakit
