#include "kernel/deflation.h"

#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {

Deflation::Deflation(const Context& context, const Mat& kernel, std::vector<Index> leading,
                     const ConstMatRef& lower)
    : leading_(std::move(leading)), mix_(kernel(leading_, all)) {
  solve_lower(context, lower, mix_);
  solve_lower_transposed(context, lower, mix_);
  mix_(all, leading_).setZero();
}

void Deflation::add(const Context& context, MatRef rows, double sign) const {
  add_product(context, Mat(rows(all, leading_)), mix_, rows, sign);
}

void Deflation::add_to_square(const Context& context, Mat& square, double sign) const {
  mirror(square);
  add(context, square, sign);
  add_product(context, mix_.transpose(), Mat(square(leading_, all)), square, sign);
}

Mat Deflation::weights_for(const Context& context, Mat weights) const {
  weights(leading_, all) += product(context, mix_, weights);
  return weights;
}

}  // namespace tcakit
