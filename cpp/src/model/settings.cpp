#include "model/settings.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"

namespace tcakit {
namespace {

void check_count(std::optional<Index> value, const char* name) {
  require(value.value_or(1) >= 1, name, '=', value.value_or(1), " must be at least 1");
}

void check_share(double value, const char* name) {
  require(value >= 0 && value <= 1, name, '=', value, " must be from 0 to 1");
}

}  // namespace

void check_options(const Options& options) {
  require(options.method <= Method::jda, "the method is unknown");
  require(options.scaling <= Scaling::whiten, "the scaling is unknown");
  check_kernel(options.kernel);
  check_positive(options.mu.value_or(1), "mu");
  check_count(options.n_components, "n_components");
  check_count(options.n_landmarks, "n_landmarks");
  check_count(options.max_memory, "max_memory");
  check_count(options.max_passes, "max_passes");
  check_count(options.n_neighbors, "n_neighbors");
  check_count(options.max_iter, "max_iter");
  const double tol = tolerance(options, false);
  require(tol >= 1e-15 && tol < 1, "tol=", tol, " must be at least 1e-15 and below 1");
  check_share(options.label_weight, "label_weight");
  check_share(options.balance.value_or(0), "balance");
  require(std::isfinite(options.graph_weight) && options.graph_weight >= 0,
          "graph_weight=", options.graph_weight, " must be finite and not negative");
  check_positive(options.sigma.value_or(1), "sigma");
}

}  // namespace tcakit
