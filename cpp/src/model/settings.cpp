#include "model/settings.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"

namespace tcakit {
namespace {

template <class T>
void check_range(const char* name, const T& value, Range range) {
  if constexpr (std::is_arithmetic_v<T>) {
    const auto number = static_cast<double>(value);
    if (range == Range::positive) check_positive(number, name);
    require(range != Range::count || number >= 1, name, '=', value, " must be at least 1");
    require(range != Range::share || (number >= 0 && number <= 1), name, '=', value,
            " must be from 0 to 1");
    require(range != Range::not_negative || (std::isfinite(number) && number >= 0), name, '=',
            value, " must be finite and not negative");
  }
}

template <class T>
void check_range(const char* name, const std::optional<T>& value, Range range) {
  if (value) check_range(name, *value, range);
}

template <class T>
void check_range(const char* name, const std::vector<T>& values, Range range) {
  for (const T& value : values) check_range(name, value, range);
}

}  // namespace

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

}  // namespace tcakit
