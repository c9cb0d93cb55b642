#include "solver/basis.h"

#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "solver/orthogonal.h"

namespace tcakit {
namespace {

// K has a clear rank if no column of P lies between the noise and this many times the noise.
constexpr double clear_of_noise = 100;

// Takes off the weighted column means, and gives them.
RowVec centre_columns(const Context& context, Mat& block, Span<double> weights, double count) {
  RowVec mean = column_sums(context, block, weights) / count;
  add_to_rows(context, -mean, block);
  return mean;
}

void copy_rows(const Context& context, const Mat& from, MatRef to) {
  parallel_blocks(context, from.rows(), rows_per_task(from.cols()),
                  [&](Index first, Index rows, int) {
                    to.middleRows(first, rows) = from.middleRows(first, rows);
                  });
}

}  // namespace

Basis::Basis(const Context& context, Operator& kernel, Span<double> weights, Index capacity)
    : context_(context),
      kernel_(kernel),
      weights_(weights),
      capacity_(capacity),
      vector_memory_(kernel.cols() * padded_stride(capacity)),
      image_memory_(kernel.rows() * padded_stride(capacity)),
      vectors_(vector_memory_.data(), kernel.cols(), capacity,
               Eigen::OuterStride<>(padded_stride(capacity))),
      images_(image_memory_.data(), kernel.rows(), capacity,
              Eigen::OuterStride<>(padded_stride(capacity))) {
  for (Index i = 0; i < kernel.rows(); ++i) moments_.count += weight_at(weights, i);
  for (Index i = 0; i < weights.size && kernel.symmetric(); ++i) {
    roots_.push_back(std::sqrt(weights[i]));
    inverse_roots_.push_back(1 / roots_.back());
  }
}

double Basis::norm() const {
  return std::sqrt(moments_.scatter.trace() + moments_.count * moments_.mean.squaredNorm());
}

Vec Basis::data_noise() const {
  return Vec::Constant(size_, std::pow(4 * kernel_.precision().data * norm(), 2));
}

Uncertainty Basis::uncertainty() const {
  return {kernel_.precision().arithmetic * norm(), least_column_};
}

void Basis::follow(const Objective& objective) {
  for (const TermPtr& term : moments_.keep_only(objective)) {
    Moment moment = term->zero_moment(0);
    term->add_columns(context_, centred_images(), moment);
    moments_.of_terms[term] = std::move(moment);
  }
}

void Basis::extend(const Mat& directions) {
  const Index first = size_;
  const Index width = directions.cols();
  copy_rows(context_, directions, vectors_.middleCols(first, width));
  Mat image(kernel_.rows(), width);
  if (roots_.empty()) {
    kernel_.apply_draft(context_, directions, image);
  } else {
    Mat scaled = directions;
    scale_rows(context_, scaled, roots_);
    kernel_.apply_draft(context_, scaled, image);
  }

  match_polished(directions, image);

  const RowVec mean = centre(image);
  copy_rows(context_, image, images_.middleCols(first, width));
  size_ += width;
  least_column_ = 0;
  if (drafted()) {
    unpolished_.conservativeResizeLike(Mat::Identity(size_, size_));
    polish_errors_.conservativeResizeLike(Mat::Zero(size_, size_));
  }
  moments_.mean.conservativeResize(size_);
  moments_.mean.tail(width) = mean;
  if (first == 0) {
    add_moments(0);
    return;
  }
  border(moments_.scatter,
         product(context_, centred_images().transpose(), weighted(std::move(image))));
  add_moments(first);
}

// K is symmetric, so Vᵀ√S times a new image must be Pᵀ√S times its directions. What a low rank
// leaves out lies along the very directions that follow a polish, and would undo it.
void Basis::match_polished(const Mat& directions, Mat& image) const {
  if (!polished_ || kernel_.precision().left_out == 0) return;
  Mat scaled = directions;
  scale_rows(context_, scaled, roots_);
  Mat defect = product(context_, centred_images().transpose(), scaled);
  defect.noalias() += moments_.mean.transpose() * scaled.colwise().sum();
  scale_rows(context_, image, roots_);
  add_product(context_, vectors().transpose(), image, defect, -1);
  defect -= unpolished(defect);
  add_product(context_, vectors(), defect, image);
  scale_rows(context_, image, inverse_roots_);
}

// Twice, since a rounding error in the mean would pass for a component.
RowVec Basis::centre(Mat& image) const {
  const RowVec mean = centre_columns(context_, image, weights_, moments_.count);
  return mean + centre_columns(context_, image, weights_, moments_.count);
}

double Basis::draft_noise() const {
  const Operator::Precision precision = kernel_.precision();
  return std::max(precision.draft * norm() + precision.left_out, measured_draft_noise_);
}

Mat Basis::unpolished(const Mat& coordinates) const {
  return product(context_, unpolished_, coordinates);
}

Vec Basis::polish_errors(const Mat& coordinates) const {
  const Mat turned = product(context_, polish_errors_, coordinates);
  return coordinates.cwiseProduct(turned).colwise().sum().cwiseMax(0).cwiseSqrt();
}

void Basis::distrust_polishes() {
  polished_ = false;
  unpolished_.setIdentity();
  polish_errors_.setZero();
}

// With U = √S V Q, the pass gives K U. That is what P Q should be, and as K is symmetric, it also
// gives what UᵀP should be.
void Basis::polish(const Mat& coordinates, const Mat& mix) {
  const Mat& q = coordinates;
  Mat u = components(q);
  Mat image(u.rows(), u.cols());
  const Mat errors = kernel_.apply_within(context_, u, mix, image);
  if (polished_) match_polished(product(context_, vectors(), q), image);
  polished_ = true;
  Mat scaled = image;
  scale_rows(context_, scaled, roots_);
  Mat defect = product(context_, scaled.transpose(), vectors());
  scaled = Mat();

  auto centred = images_.leftCols(size_);
  const RowVec mean_change = centre(image) - product(context_, moments_.mean, q);
  add_product(context_, centred, q, image, -1);
  add_product(context_, image, q.transpose(), centred);
  add_product(context_, mean_change, q.transpose(), moments_.mean);
  scale_rows(context_, image, roots_);
  const Mat turned = unpolished(q);
  const double share = q.cwiseProduct(turned).sum();
  measured_draft_noise_ = std::max(measured_draft_noise_, image.norm() / std::sqrt(share));

  // P ← P + S⁻¹U D, for the defect D of UᵀP.
  add_product(context_, u.transpose(), centred, defect, -1);
  scale_rows(context_, u, inverse_roots_);
  scale_rows(context_, u, inverse_roots_);
  const RowVec mean = centre(u);
  defect.noalias() -= moments_.count * mean.transpose() * moments_.mean;
  add_product(context_, u, defect, centred);
  add_product(context_, mean, defect, moments_.mean);

  vouch_for(q, errors);
  least_column_ = 0;
  add_moments(0);
}

void Basis::vouch_for(const Mat& coordinates, const Mat& errors) {
  const Mat& q = coordinates;
  if (errors.size() > 0) {
    polish_errors_ += product(context_, product(context_, q, errors), q.transpose());
  }
  // G ← (I − Q Qᵀ) G (I − Q Qᵀ)
  for (int side = 0; side < 2; ++side) {
    project_out(context_, q, unpolished_);
    unpolished_.transposeInPlace();
  }
}

void Basis::rotate(const Mat& rotation) {
  for (Mat* square : {&unpolished_, &polish_errors_}) {
    if (drafted())
      *square = product(context_, rotation.transpose(), product(context_, *square, rotation));
  }
  for (MatMap* matrix : {&vectors_, &images_}) {
    parallel_blocks(context_, matrix->rows(), 144, [&](Index first, Index rows, int) {
      const Mat turned = product(context_.serial(), matrix->block(first, 0, rows, size_), rotation);
      matrix->block(first, 0, rows, turned.cols()) = turned;
    });
  }
  moments_.mean = product(context_, moments_.mean, rotation);
  size_ = rotation.cols();
  rotated_ = true;
  least_column_ = 0;
  // From the rotated images, not from the old moments: small columns then get their own accuracy.
  add_moments(0);
}

void Basis::sharpen() {
  rotate(largest_eigenpairs(context_, moments_.scatter, size_).vectors);
  const Eigen::ArrayXd squares = moments_.scatter.diagonal();
  const double noise = data_noise()(0);
  const double least = (squares > noise).select(squares, HUGE_VAL).minCoeff();
  if (least < clear_of_noise * clear_of_noise * noise || std::isinf(least)) return;
  if ((squares > noise).count() >= kernel_.precision().rank) least_column_ = std::sqrt(least);
  if ((squares > noise).all()) return;
  for (Index j = 0; j < size_; ++j) {
    if (squares(j) <= noise) images_.col(j).setZero();
  }
  add_moments(0);
}

void Basis::clear() {
  size_ = 0;
  rotated_ = polished_ = false;
  unpolished_.resize(0, 0);
  polish_errors_.resize(0, 0);
}

void Basis::add_moments(Index first) {
  const ConstMatRef centred = centred_images();
  if (first == 0 && weights_.empty()) {
    moments_.scatter = symmetric_product(context_, centred.transpose(), centred);
  } else if (first == 0) {
    constexpr Index strip = 64;  // bounds the memory of S P
    for (Index left = 0; left < size_; left += strip) {
      const Index end = std::min(left + strip, size_);
      border(moments_.scatter, product(context_, centred.leftCols(end).transpose(),
                                       weighted(centred.middleCols(left, end - left))));
    }
  }
  for (auto& [term, moment] : moments_.of_terms) {
    if (first == 0) moment = term->zero_moment(0);
    term->add_columns(context_, centred, moment);
  }
}

Mat Basis::embed(const Mat& coefficients) const {
  Mat embedding = product(context_, centred_images(), coefficients);
  embedding.rowwise() += product(context_, moments_.mean, coefficients).row(0);
  return embedding;
}

Mat Basis::components(const Mat& coefficients) const {
  Mat block = product(context_, vectors(), coefficients);
  scale_rows(context_, block, roots_);
  return block;
}

Mat Basis::weighted(Mat block) const {
  scale_rows(context_, block, weights_);
  return block;
}

Mat Basis::lift(Mat block) const {
  scale_rows(context_, block, inverse_roots_);
  return kernel_.lift(context_, std::move(block));
}

}  // namespace tcakit
