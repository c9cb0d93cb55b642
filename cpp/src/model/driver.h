#pragma once

#include "base/input.h"
#include "methods/formulation.h"
#include "model/state.h"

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
          options.tol.value_or(default_tolerance(single_precision)), options.max_passes,
          !options.tol && options.n_landmarks};
}

// The steps that every fit takes once its space is built, wherever its rows are.

// Solves the method's objective, and each one that the method renews it to. Warns of what is wrong
// with the last result. It stops at once if `gives_up` says so of a result's rounding error over
// tol.
Fitted solve(const Context& context, Formulation& method, Space& space, const Options& options,
             bool single_precision, const std::function<bool(double)>& gives_up = {});

// Makes a result a model, but for its signs.
Model::State finish(const Context& context, const Formulation& method, const Options& options,
                    Fitted& fitted);

void warn_if_nothing_to_adapt(const Context& context, const Formulation& method);

// A component's sign makes its third central moment positive. If that is about 0 the fifth
// decides, and for a symmetric component the first row that is off the mean. The moments come
// from sums, so the embedding is never needed whole.
class SignRule {
 public:
  // The embedding of some leading rows, which sets the origin and unit of the sums.
  explicit SignRule(Mat reference);

  // Row p holds the weighted sums of the p-th powers.
  Mat power_sums(const Context& context, const ConstMatRef& embedding, Span<double> weights) const;
  Mat power_sums(const Context& context, const Mapping& mapping, const Rows& rows,
                 Span<double> weights) const;

  RowVec signs(const Mat& sums) const;

  static constexpr Index powers = 6;

 private:
  Mat reference_;
  RowVec origin_, inverse_unit_;
};

}  // namespace tcakit
