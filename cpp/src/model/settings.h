#pragma once

#include "base/check.h"
#include "base/input.h"
#include "base/rows.h"
#include "solver/solution.h"
#include "tcakit/fit.h"

namespace tcakit {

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

// Refuses any option that is out of range, whatever the data.
void check_options(const Options& options);

// The checked options, with what the dataset and a kernel function imply for them.
Options completed(Options options, const Dataset& data);

inline Request request_of(const Options& options, bool single_precision) {
  return {options.n_components.value_or(30),
          options.tol.value_or(default_tolerance(single_precision)), options.max_passes};
}

}  // namespace tcakit
