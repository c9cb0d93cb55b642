#include "solver/basis.h"

#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Takes off the column means, and gives them.
RowVec centre_columns(const Context& context, Mat& block) {
  const Index step = rows_per_task(block.cols());
  Mat sums(ceil_div(block.rows(), step), block.cols());
  parallel_blocks(context, block.rows(), step, [&](Index first, Index rows, int) {
    RowVec sum = RowVec::Zero(block.cols());
    for (Index i = first; i < first + rows; ++i) sum += block.row(i);
    sums.row(first / step) = sum;
  });
  RowVec mean = sums.colwise().sum() / static_cast<double>(block.rows());
  parallel_blocks(context, block.rows(), step, [&](Index first, Index rows, int) {
    for (Index i = first; i < first + rows; ++i) block.row(i) -= mean;
  });
  return mean;
}

// Borders a symmetric matrix with new last columns.
void border(Mat& symmetric, const Mat& columns) {
  symmetric.conservativeResize(columns.rows(), columns.rows());
  symmetric.rightCols(columns.cols()) = columns;
  symmetric.bottomRows(columns.cols()) = columns.transpose();
}

void append(Mat& matrix, Index first_new, const Mat& columns) {
  matrix.conservativeResize(columns.rows(), first_new + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

}  // namespace

Basis::Basis(const Context& context, Operator& kernel, Index capacity)
    : context_(context),
      kernel_(kernel),
      capacity_(capacity),
      vector_memory_(kernel.cols() * padded_stride(capacity)),
      image_memory_(kernel.rows() * padded_stride(capacity)),
      vectors_(vector_memory_.data(), kernel.cols(), capacity,
               Eigen::OuterStride<>(padded_stride(capacity))),
      images_(image_memory_.data(), kernel.rows(), capacity,
              Eigen::OuterStride<>(padded_stride(capacity))) {
  moments_.count = static_cast<double>(kernel.rows());
}

double Basis::norm() const {
  return std::sqrt(moments_.scatter.trace() + moments_.count * moments_.mean.squaredNorm());
}

void Basis::extend(const Mat& directions, const Objective& objective) {
  const Index width = directions.cols();
  const Index block = rows_per_task(width);
  parallel_blocks(context_, directions.rows(), block, [&](Index first, Index rows, int) {
    vectors_.block(first, size_, rows, width) = directions.middleRows(first, rows);
  });
  Mat image(kernel_.rows(), width);
  kernel_.apply(context_, directions, image);

  // Twice, since a rounding error in the mean would pass for a component.
  RowVec mean = centre_columns(context_, image);
  mean += centre_columns(context_, image);
  parallel_blocks(context_, image.rows(), block, [&](Index first, Index rows, int) {
    images_.block(first, size_, rows, width) = image.middleRows(first, rows);
  });
  size_ += width;
  moments_.mean.conservativeResize(size_);
  moments_.mean.tail(width) = mean;
  add_moments(image, objective);
}

void Basis::rotate(const Mat& rotation, const Objective& objective) {
  for (MatMap* matrix : {&vectors_, &images_}) {
    parallel_blocks(context_, matrix->rows(), 144, [&](Index first, Index rows, int) {
      const Mat turned = product(context_.serial(), matrix->block(first, 0, rows, size_), rotation);
      matrix->block(first, 0, rows, turned.cols()) = turned;
    });
  }
  moments_.mean = product(context_, moments_.mean, rotation);
  size_ = rotation.cols();
  rotated_ = true;
  // From the rotated images, not from the old moments: small columns then get their own accuracy.
  add_moments(centred_images(), objective);
}

void Basis::regroup(const Objective& objective) {
  moments_.group_sums = objective.groups.sums(context_, centred_images());
  moments_.group_sizes = objective.groups.column_totals();
}

void Basis::add_moments(const ConstMatRef& fresh, const Objective& objective) {
  const Index first_new = size_ - fresh.cols();
  if (first_new == 0) moments_.group_sizes = objective.groups.column_totals();
  append(moments_.group_sums, first_new, objective.groups.sums(context_, fresh));
  append(moments_.label_sums, first_new, objective.labels.sums(context_, fresh));

  const ConstMatRef all = centred_images();
  if (first_new == 0) {
    moments_.scatter = symmetric_product(context_, all.transpose(), all);
  } else {
    border(moments_.scatter, product(context_, all.transpose(), fresh));
  }
  if (!objective.has_graph()) return;
  // In strips, to bound the memory of 𝓛 P.
  constexpr Index strip = 64;
  for (Index left = 0; left < fresh.cols(); left += strip) {
    Mat differences(fresh.rows(), std::min(strip, fresh.cols() - left));
    multiply(context_, objective.laplacian, fresh.middleCols(left, differences.cols()),
             differences);
    const auto known = all.leftCols(first_new + left + differences.cols());
    border(moments_.roughness, product(context_, known.transpose(), differences));
  }
}

RitzPairs Basis::solve(const Objective& objective, Index count, double tol) {
  const double noise = 4 * kernel_.precision() * norm();
  const PencilRequest request{count, Vec::Constant(size_, noise * noise), tol};
  RitzPairs ritz = solve_pencil(context_, moments_, objective, request);
  if (ritz.amplification * epsilon < 1e-4 * tol) return ritz;
  // The moments square P's range of sizes. On P's principal axes they hold small ones too.
  rotate(largest_eigenpairs(context_, moments_.scatter, size_).vectors, objective);
  return solve_pencil(context_, moments_, objective, request);
}

Mat Basis::embed(const Mat& coefficients) const {
  Mat embedding = product(context_, centred_images(), coefficients);
  embedding.rowwise() += product(context_, moments_.mean, coefficients).row(0);
  return embedding;
}

}  // namespace tcakit
