#include "base/input.h"
#include "kernel/gamma.h"
#include "kernel/tile.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

template <class T>
void fill(const Context& context, const Kernel& kernel, const Rows& x, const Rows& y,
          const OutputView& out) {
  const PackedRows<T> columns(context, kernel_rows(y, kernel), packing_for(y, kernel.type));
  kernel_block(context, kernel, kernel_rows(x, kernel), columns, out);
}

}  // namespace

Kernel resolve_gamma(const MatrixView& X, const Kernel& kernel, const Runtime& runtime,
                     Span<double> weights) {
  const Context context(runtime);
  check_kernel(kernel);
  check_weights(weights, X.rows);
  check_matrix(context, X, "X");
  return with_gamma(context, Rows(X), kernel, weights);
}

void kernel_matrix(const MatrixView& X, const MatrixView& Y, const OutputView& out,
                   const Kernel& kernel, const Runtime& runtime) {
  const Context context(runtime);
  context.enter("kernel");
  check_pairwise_kernel(kernel);
  check_samples(context, X, Y);
  check_output(out, X.rows, Y.rows);
  const Rows x(X);
  const Rows y(Y);
  const Kernel resolved = with_gamma(context, y, kernel);
  if (x.single_precision() && y.single_precision()) {
    fill<float>(context, resolved, x, y, out);
  } else {
    fill<double>(context, resolved, x, y, out);
  }
}

Matrix kernel_matrix(const MatrixView& X, const MatrixView& Y, const Kernel& kernel,
                     const Runtime& runtime) {
  check_layout(X, "X");
  check_layout(Y, "Y");
  Matrix result(X.rows, Y.rows);
  kernel_matrix(X, Y, result.output(), kernel, runtime);
  return result;
}

}  // namespace tcakit
