#pragma once

// The user's own kernel. It is called on the calling thread, so never from a parallel loop.

#include "base/parallel.h"
#include "kernel/operator.h"

namespace tcakit {

// The most rows in a block that the function gets. The cost of a call is small beside such a block.
constexpr Index function_side = 512;

// Calls body(context, first, size) over `count` rows: in parallel blocks of `block` rows, or for a
// kernel function in blocks of its own, on the calling thread.
template <class Body>
void for_kernel_blocks(const Context& context, const Kernel& kernel, Index count, Index block,
                       const Body& body) {
  if (kernel.type != KernelType::function) {
    parallel_blocks(context, count, block,
                    [&](Index first, Index size, int) { body(context.serial(), first, size); });
    return;
  }
  for (Index first = 0; first < count; first += function_side) {
    body(context, first, std::min(function_side, count - first));
  }
}

// out ← k(rows, columns). Both are handed over dense or sparse as the columns are.
void function_block(const Context& context, const KernelFunction& function, const Rows& rows,
                    const Rows& columns, MatRef out);

// Σ sᵢ k(xᵢ, xᵢ), with the rows handed over dense or sparse as asked.
double function_trace(const Context& context, const KernelFunction& function, const Rows& rows,
                      bool sparse, Span<double> weights);

// The most memory of one call: the two blocks of rows, and the result with its copies.
double function_bytes(const Rows& rows);

// K as one triangle of blocks. As many as fit in `bytes` are stored, and the rest are asked for
// again on each pass. A function that proves not to be symmetric is refused.
class FunctionOperator : public Operator {
 public:
  FunctionOperator(KernelFunction function, const Rows& rows, double bytes);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;

 private:
  Mat block_at(const Context& context, Index top, Index left) const;

  KernelFunction function_;
  Rows data_;
  double spare_bytes_;
  std::vector<Mat> stored_;  // the first blocks of a sweep
};

}  // namespace tcakit
