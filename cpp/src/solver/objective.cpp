#include "solver/objective.h"

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {

void RowFactor::add_sums(const Context& context, Index first, const ConstMatRef& block,
                         MatRef sums) const {
  if (width == 0) return;
  if (codes.empty()) {
    add_product(context, values.middleRows(first, block.rows()).transpose(), block, sums);
    return;
  }
  parallel_blocks(context, block.cols(), 128, [&](Index left, Index cols, int) {
    for (Index i = 0; i < block.rows(); ++i) {
      const Index code = codes[first + i];
      if (code >= 0) sums.row(code).segment(left, cols) += block.row(i).segment(left, cols);
    }
  });
}

Mat RowFactor::sums(const Context& context, const ConstMatRef& block) const {
  Mat result = Mat::Zero(width, block.cols());
  add_sums(context, 0, block, result);
  return result;
}

void RowFactor::add_product_to(const Context& context, const Mat& coefficients, MatRef out) const {
  if (width == 0) return;
  if (codes.empty()) {
    add_product(context, values, coefficients, out);
    return;
  }
  parallel_blocks(context, out.rows(), rows_per_task(out.cols()),
                  [&](Index first, Index size, int) {
                    for (Index i = first; i < first + size; ++i) {
                      if (codes[i] >= 0) out.row(i) += coefficients.row(codes[i]);
                    }
                  });
}

Vec RowFactor::column_totals() const {
  Vec totals = Vec::Zero(width);
  if (values.size() > 0) totals = values.colwise().sum();
  for (const std::int32_t code : codes) {
    if (code >= 0) totals(code) += 1;
  }
  return totals;
}

Mat Moments::shifts(const Mat& contrast) const {
  Mat result(contrast.rows(), mean.size());
  for (Index k = 0; k < contrast.rows(); ++k) {
    // Eᵀ1 is 0 except for a JDA class that one side lacks; rounding must not bring the mean in.
    const double total = contrast.row(k).dot(group_sizes);
    const bool balanced = std::abs(total) <= 1e-9 * contrast.row(k).cwiseAbs().dot(group_sizes);
    result.row(k) = (balanced ? 0 : total) * mean;
    for (Index g = 0; g < contrast.cols(); ++g) {
      if (contrast(k, g) != 0) result.row(k) += contrast(k, g) * group_sums.row(g);
    }
  }
  return result;
}

}  // namespace tcakit
