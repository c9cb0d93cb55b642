#include "kernel/feature_map.h"

#include "base/check.h"
#include "base/input.h"
#include "base/output.h"
#include "base/parallel.h"
#include "kernel/function.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"
#include "linalg/pivoted_qr.h"

namespace tcakit {

FeatureMap::FeatureMap(const Rows& rows, Kernel kernel)
    : kernel_(std::move(kernel)),
      cols_(rows.cols()),
      precision_(rows.single_precision() ? std::numeric_limits<float>::epsilon() : epsilon) {}

FeatureMap FeatureMap::own_features(const Context& context, const Rows& sample,
                                    const Kernel& kernel) {
  FeatureMap map(sample, kernel);
  const Mat rows = kernel_rows(sample, kernel).to_dense(context);
  // Measured from one row, so that a constant column becomes exactly 0.
  map.shift_ = rows.row(0) + (rows.rowwise() - rows.row(0)).colwise().mean();
  return map;
}

FeatureMap FeatureMap::on_landmarks(const Context& context, const Rows& landmarks,
                                    const Kernel& kernel) {
  if (!needs_landmarks(kernel, landmarks.cols(), landmarks.count())) {
    return own_features(context, landmarks, kernel);
  }
  FeatureMap map(landmarks, kernel);
  const Rows rows = kernel_rows(landmarks, kernel);
  if (kernel.type == KernelType::function) {
    map.landmarks_ = std::make_shared<OwnedRows>(context, rows, rows.sparse());
  } else {
    map.landmarks_ =
        std::make_shared<PackedRows<double>>(context, rows, packing_for(rows, kernel.type));
  }
  map.landmark_kernel_.resize(rows.count(), rows.count());
  map.fill_kernel(context, rows, map.landmark_kernel_);
  if (kernel.type == KernelType::function) {
    check_symmetric(context, Rows(view_of(map.landmark_kernel_)), "the kernel function's matrix");
  }
  map.shift_ = map.landmark_kernel_.colwise().mean();
  return map;
}

FeatureMap FeatureMap::within_span(const Context& context, const Rows& spanning,
                                   const Kernel& kernel) {
  FeatureMap map = own_features(context, spanning, kernel);
  Mat columns = kernel_rows(spanning, kernel).to_dense(context).transpose();
  // What is left of a feature counts only if it is above the rounding of that feature's values.
  const Vec floors = 8 * map.precision_ * columns.rowwise().norm();
  const Mat basis = PivotedQr(context, std::move(columns), {floors, {}}).basis(context);
  map.recombine(context, basis, basis.transpose());
  return map;
}

bool FeatureMap::needs_landmarks(const Kernel& kernel, Index cols, Index n_landmarks) {
  require(kernel.type != KernelType::precomputed,
          "n_landmarks needs a kernel that can be computed, not kernel='precomputed'");
  require(is_semidefinite(kernel),
          "n_landmarks needs a positive semidefinite kernel: for poly, coef0=", kernel.coef0,
          " must not be negative and degree=", kernel.degree, " must be whole");
  require(kernel.type != KernelType::primal || cols <= n_landmarks, "n_landmarks=", n_landmarks,
          " cannot approximate kernel='primal' on ", cols, " features; leave n_landmarks unset");
  return !is_dot_kernel(kernel.type) || cols > n_landmarks;
}

double FeatureMap::landmark_bytes(const Context& context, const Rows& rows, const Kernel& kernel,
                                  Index n_landmarks) {
  if (kernel.type == KernelType::function) {
    return OwnedRows::bytes(rows) * real(n_landmarks) / real(rows.count()) + function_bytes(rows);
  }
  const Index in_use = n_landmarks + tile_size * (context.threads() + 1);
  return packed_bytes(rows, 8) * real(in_use) / real(round_up(rows.count(), tile_size));
}

void FeatureMap::recombine(const Context& context, const Mat& mix, const Mat& inverse) {
  backward_ = recombined() ? product(context, inverse, backward_) : inverse;
  forward_ = recombined() ? product(context, forward_, mix) : mix;
}

void FeatureMap::fill_kernel(const Context& context, const Rows& rows, MatRef out) const {
  if (const auto* plain = std::get_if<PlainAnchors>(&landmarks_)) {
    function_block(context, kernel_.function, rows, Rows((*plain)->view()), out);
  } else {
    kernel_block(context, kernel_, rows, *std::get<Anchors<double>>(landmarks_), output_of(out));
  }
}

void FeatureMap::fill(const Context& context, const Rows& rows, MatRef out) const {
  const Rows scaled = kernel_rows(rows, kernel_);
  const bool by_function = kernel_.type == KernelType::function;
  if (by_function) fill_kernel(context, scaled, out);
  const Index block = round_up(rows_per_task(shift_.size()), tile_size);
  parallel_blocks(context, rows.count(), block, [&](Index first, Index size, int) {
    auto part = out.middleRows(first, size);
    if (recombined()) {
      Mat own(size, cols_);
      scaled.read(first, own);
      own.rowwise() -= shift_;
      multiply(context.serial(), own, forward_, part);
      return;
    }
    if (!has_landmarks()) {
      scaled.read(first, part);
    } else if (!by_function) {
      fill_kernel(context.serial(), scaled.slice(first, size), part);
    }
    for (Index i = 0; i < size; ++i) part.row(i) -= shift_;
  });
}

double FeatureMap::trace(const Context& context, const Rows& rows, Span<double> weights) const {
  if (const auto* plain = std::get_if<PlainAnchors>(&landmarks_)) {
    return function_trace(context, kernel_.function, rows, (*plain)->view().sparse(), weights);
  }
  return kernel_trace(kernel_, kernel_rows(rows, kernel_), weights);
}

}  // namespace tcakit
