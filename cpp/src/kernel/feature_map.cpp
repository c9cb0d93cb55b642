#include "kernel/feature_map.h"

#include "base/check.h"
#include "base/output.h"
#include "base/parallel.h"
#include "kernel/tile.h"

namespace tcakit {

FeatureMap::FeatureMap(const Rows& rows, const Kernel& kernel)
    : kernel_(kernel),
      cols_(rows.cols()),
      precision_(rows.single_precision() ? std::numeric_limits<float>::epsilon() : epsilon) {}

FeatureMap FeatureMap::own_features(const Context& context, const Rows& sample,
                                    const Kernel& kernel) {
  FeatureMap map(sample, kernel);
  map.shift_ = kernel_rows(sample, kernel).to_dense(context).colwise().mean();
  return map;
}

FeatureMap FeatureMap::on_landmarks(const Context& context, const Rows& landmarks,
                                    const Kernel& kernel) {
  if (!needs_landmarks(kernel, landmarks.cols(), landmarks.count())) {
    return own_features(context, landmarks, kernel);
  }
  FeatureMap map(landmarks, kernel);
  const Rows rows = kernel_rows(landmarks, kernel);
  map.landmarks_ =
      std::make_shared<PackedRows<double>>(context, rows, packing_for(rows, kernel.type));
  map.landmark_kernel_.resize(rows.count(), rows.count());
  kernel_block(context, kernel, rows, *map.landmarks_, output_of(map.landmark_kernel_));
  map.shift_ = map.landmark_kernel_.colwise().mean();
  return map;
}

bool FeatureMap::needs_landmarks(const Kernel& kernel, Index cols, Index n_landmarks) {
  require(kernel.type != KernelType::precomputed,
          "n_landmarks needs a kernel that can be computed, not kernel='precomputed'");
  require(kernel.type != KernelType::poly ||
              (kernel.coef0 >= 0 && kernel.degree == std::floor(kernel.degree)),
          "n_landmarks needs a positive semidefinite kernel: for poly, coef0=", kernel.coef0,
          " must not be negative and degree=", kernel.degree, " must be whole");
  require(kernel.type != KernelType::primal || cols <= n_landmarks, "n_landmarks=", n_landmarks,
          " cannot approximate kernel='primal' on ", cols, " features; leave n_landmarks unset");
  return !is_dot_kernel(kernel.type) || cols > n_landmarks;
}

void FeatureMap::fill(const Context& context, const Rows& rows, MatRef out) const {
  const Rows scaled = kernel_rows(rows, kernel_);
  const Index block = round_up(rows_per_task(width()), tile_size);
  parallel_blocks(context, rows.count(), block, [&](Index first, Index size, int) {
    auto part = out.middleRows(first, size);
    if (landmarks_) {
      kernel_block(context.serial(), kernel_, scaled.slice(first, size), *landmarks_,
                   output_of(part));
    } else {
      scaled.read(first, part);
    }
    for (Index i = 0; i < size; ++i) part.row(i) -= shift_;
  });
}

}  // namespace tcakit
