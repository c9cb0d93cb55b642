#pragma once

#include "kernel/mapping.h"

namespace tcakit {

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
