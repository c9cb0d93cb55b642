#include "predict/view.h"

#include <utility>

#include "base/check.h"
#include "base/output.h"
#include "base/parallel.h"
#include "kernel/gamma.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// A component with less than this share of the first one's variance is mostly rounding error.
// Spectra need fainter ones, which a linear kernel's values hold.
constexpr double faintest_component = 1e-10, faintest_linear_component = 1e-15;

}  // namespace

Basis::Basis(const Context& context, KernelType type, double gamma, OwnedRows landmarks)
    : type_(type), gamma_(gamma), landmarks_(std::move(landmarks)) {
  if (!has_landmarks()) return;
  const Rows rows = landmarks_.rows();
  packed_ = std::make_shared<const PackedRows<double>>(context, rows, packing_for(rows, type));
}

Mat Basis::values(const Context& context, const OwnedRows& block) const {
  if (!packed_) return block.rows().to_dense(context);
  Mat kernel(block.rows().count(), packed_->count());
  kernel_block(context, {type_, gamma_}, block.rows(), *packed_, output_of(kernel));
  return kernel;
}

Mapping Basis::mapping(const ConstMatRef& weights) const {
  if (!packed_) return {{type_, {}}, weights.rows(), {}, to_matrix(weights)};
  return {{type_, gamma_}, packed_->cols(), packed_, to_matrix(weights)};
}

View::View(const Context& context, const OwnedRows& sample, const OwnedRows& landmarks,
           const ViewKernel& kernel) {
  context.enter("features");
  const Rows rows = sample.rows();
  if (kernel.type == KernelType::linear && rows.cols() <= landmarks.rows().count()) {
    const Mat own = rows.to_dense(context);
    const double spread = (own.rowwise() - own.colwise().mean()).norm() / std::sqrt(own.rows());
    basis = std::make_shared<const Basis>();
    axes = Mat::Identity(rows.cols(), rows.cols()) / spread;
    centre = own.colwise().mean() / spread;
    return;
  }
  const double gamma = with_gamma(context, rows, {kernel.type, {}}).gamma.value_or(1);
  basis = std::make_shared<const Basis>(context, kernel.type, gamma, landmarks);
  Mat square = basis->values(context, landmarks);
  const RowVec means = column_sums(context, square) / real(square.rows());
  axes = kernel_pca_axes(
      context, square, kernel.most_features,
      kernel.type == KernelType::linear ? faintest_linear_component : faintest_component);
  require(axes.cols() > 0, "all ", square.rows(), " landmarks are equal; raise n_landmarks");
  axes /= std::sqrt(square.trace() / real(square.rows()));
  centre = means * axes;
}

Mat View::features(const Context& context, const OwnedRows& block) const {
  Mapping mapping = basis->mapping(axes);
  mapping.offset = -centre;
  return mapping.apply(context, block.rows());
}

}  // namespace tcakit::prediction
