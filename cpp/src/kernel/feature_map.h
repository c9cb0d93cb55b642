#pragma once

#include <memory>

#include "kernel/packed_rows.h"

namespace tcakit {

// A few numbers for each row, in whose terms a fit needs only sums: the row's own features, or
// its kernel with the landmarks. A typical value is taken off, so that sums keep their digits.
class FeatureMap {
 public:
  static FeatureMap own_features(const Context& context, const Rows& sample, const Kernel& kernel);
  static FeatureMap on_landmarks(const Context& context, const Rows& landmarks,
                                 const Kernel& kernel);

  // For few features, a kernel that is a plain dot product gains nothing from landmarks.
  static bool needs_landmarks(const Kernel& kernel, Index cols, Index n_landmarks);

  Index width() const { return shift_.size(); }
  Index cols() const { return cols_; }
  const Kernel& kernel() const { return kernel_; }
  const RowVec& shift() const { return shift_; }
  // The relative rounding error of the rows.
  double precision() const { return precision_; }
  // Null and empty for a row's own features.
  const std::shared_ptr<const PackedRows<double>>& landmarks() const { return landmarks_; }
  const Mat& landmark_kernel() const { return landmark_kernel_; }

  void fill(const Context& context, const Rows& rows, MatRef out) const;

 private:
  FeatureMap(const Rows& rows, const Kernel& kernel);

  Kernel kernel_;
  Index cols_;
  double precision_;
  RowVec shift_;
  std::shared_ptr<const PackedRows<double>> landmarks_;
  Mat landmark_kernel_;
};

inline bool is_dot_kernel(KernelType type) {
  return type == KernelType::linear || type == KernelType::cosine || type == KernelType::primal;
}

}  // namespace tcakit
