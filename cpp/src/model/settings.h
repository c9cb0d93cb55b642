#pragma once

#include "tcakit/options.h"

namespace tcakit {

// Refuses any option that is out of range, whatever the data.
void check_options(const Options& options);

inline Index wanted_components(const Options& options) { return options.n_components.value_or(30); }

inline double tolerance(const Options& options, bool single_precision) {
  return options.tol.value_or(single_precision ? 1e-4 : 1e-6);
}

inline bool uses_graph(const Options& options) {
  return options.method == Method::sstca && options.graph_weight > 0;
}

}  // namespace tcakit
