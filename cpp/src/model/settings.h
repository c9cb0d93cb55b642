#pragma once

#include "base/rows.h"
#include "solver/solution.h"
#include "tcakit/fit.h"

namespace tcakit {

// Refuses any option that is out of range, whatever the data.
void check_options(const Options& options);

// The checked options, with what the dataset and a kernel function imply for them.
Options completed(Options options, const Dataset& data);

inline Request request_of(const Options& options, bool single_precision) {
  return {options.n_components.value_or(30),
          options.tol.value_or(default_tolerance(single_precision)), options.max_passes};
}

}  // namespace tcakit
