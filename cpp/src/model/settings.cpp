#include "model/settings.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"

namespace tcakit {

void check_options(const Options& options) {
  require(static_cast<std::size_t>(options.method) < method_names.size(), "the method is unknown");
  require(options.scaling <= Scaling::whiten, "the scaling is unknown");
  require(options.neighbor_search <= NeighborSearch::approximate, "the neighbor_search is unknown");
  check_kernel(options.kernel);
  const double tol = options.tol.value_or(default_tolerance(false));
  require(tol >= 1e-15 && tol < 1, "tol=", tol, " must be at least 1e-15 and below 1");
  for_each_option([&](const char* name, auto member, Range range) {
    check_range(name, options.*member, range);
  });
}

Options completed(Options options, const Dataset& data) {
  options.kernel = with_type(std::move(options.kernel));
  check_options(options);
  require(options.kernel.type != KernelType::function || options.kernel.function,
          "the kernel's type is function, but Kernel::function is not set");
  if (data.landmarks.values != nullptr || data.landmarks.rows > 0 || data.landmarks.cols > 0) {
    check_layout(data.landmarks, "landmarks");
    require(data.landmarks.cols == data.X.cols, "landmarks has ", data.landmarks.cols,
            " features, but X has ", data.X.cols);
    require(options.n_landmarks.value_or(data.landmarks.rows) == data.landmarks.rows,
            "n_landmarks=", options.n_landmarks.value_or(0), ", but landmarks has ",
            data.landmarks.rows, " rows; give only one of them");
    options.n_landmarks = data.landmarks.rows;
  }
  if (options.kernel.type == KernelType::precomputed) {
    require(!data.X.sparse(), "kernel='precomputed' needs a dense X");
    require(data.X.rows == data.X.cols, "a precomputed kernel must be square, but X has shape (",
            data.X.rows, ", ", data.X.cols, ")");
  }
  return options;
}

}  // namespace tcakit
