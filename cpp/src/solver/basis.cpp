#include "solver/basis.h"

#include "base/parallel.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Left singular vectors from the Gram matrix, which resolves values down to 1e-7 of the largest.
Mat singular_directions(const Context& context, const Mat& block, const Mat& gram, double threshold,
                        Index most) {
  const EigenPairs pairs = largest_eigenpairs(context, gram, std::min(most, gram.rows()));
  Index count = 0;
  while (count < pairs.values.size() &&
         pairs.values(count) > std::max(threshold * threshold, 1e-14 * pairs.values(0))) {
    ++count;
  }
  const Mat scaled = pairs.vectors.leftCols(count) *
                     pairs.values.head(count).cwiseSqrt().cwiseInverse().asDiagonal();
  return product(context, block, scaled);
}

Mat gram_of(const Context& context, const Mat& block) {
  return symmetric_product(context, block.transpose(), block);
}

// Normalising magnified the rounding errors of the first projection, so it is done once more.
Mat reorthogonalised(const Context& context, const ConstMatRef& basis, Mat directions) {
  project_out(context, basis, directions);
  const Mat gram = gram_of(context, directions);
  if (gram.isIdentity(1e-13)) return directions;
  return singular_directions(context, directions, gram, 0.1, directions.cols());
}

// For a block from whose columns parts of the lengths `inside` have been taken out.
Mat directions_left(const Context& context, const ConstMatRef& basis, Mat& block,
                    const RowVec& inside, Index most) {
  const RowVec outside = column_norms(block);
  // Columns count alike whatever their length, unless only rounding is left of them.
  const RowVec scales = (outside.array() > 1e-13 * inside.array() && outside.array() > 1e-150)
                            .select(outside.cwiseInverse(), 0);
  scale_columns(block, scales);
  return leading_directions(context, basis, block, 0, most);
}

// K has a clear rank if no column of P lies between the noise and this many times the noise.
constexpr double clear_of_noise = 100;

// Takes off the weighted column means, and gives them.
RowVec centre_columns(const Context& context, Mat& block, Span<double> weights, double count) {
  RowVec mean = column_sums(context, block, weights) / count;
  add_to_rows(context, -mean, block);
  return mean;
}

void copy_rows(const Context& context, const Mat& from, MatRef to) {
  parallel_rows(context, from.rows(), from.cols(), [&](Index i) { to.row(i) = from.row(i); });
}

}  // namespace

Mat project_out(const Context& context, const ConstMatRef& basis, MatRef block) {
  Mat coordinates = product(context, basis.transpose(), block);
  if (basis.cols() > 0) add_product(context, basis, coordinates, block, -1);
  return coordinates;
}

Mat leading_directions(const Context& context, const ConstMatRef& basis, const Mat& block,
                       double threshold, Index most) {
  return reorthogonalised(
      context, basis,
      singular_directions(context, block, gram_of(context, block), threshold, most));
}

Mat new_directions(const Context& context, const ConstMatRef& basis, Mat block, Index most) {
  const RowVec inside = column_norms(project_out(context, basis, block));
  return directions_left(context, basis, block, inside, most);
}

Mat next_krylov_block(const Context& context, const ConstMatRef& basis, Mat images, Index width) {
  if (basis.cols() <= 4 * width) return new_directions(context, basis, std::move(images), width);
  Mat inside = project_out(context, basis.leftCols(width), images);
  append_rows(inside, project_out(context, basis.rightCols(2 * width), images));
  return directions_left(context, basis, images, column_norms(inside), width);
}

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
    kernel_.apply_inexact(context_, directions, image);
  } else {
    Mat scaled = directions;
    scale_rows(context_, scaled, roots_);
    kernel_.apply_inexact(context_, scaled, image);
  }

  match_refined(directions, image);

  const RowVec mean = centre(image);
  copy_rows(context_, image, images_.middleCols(first, width));
  size_ += width;
  least_column_ = 0;
  if (inexact()) {
    unrefined_.conservativeResizeLike(Mat::Identity(size_, size_));
    refinement_errors_.conservativeResizeLike(Mat::Zero(size_, size_));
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
// leaves out lies along the very directions that follow a refinement, and would undo it.
void Basis::match_refined(const Mat& directions, Mat& image) const {
  if (!refined_ || kernel_.precision().left_out == 0) return;
  Mat scaled = directions;
  scale_rows(context_, scaled, roots_);
  Mat defect = product(context_, centred_images().transpose(), scaled);
  defect.noalias() += moments_.mean.transpose() * scaled.colwise().sum();
  scale_rows(context_, image, roots_);
  add_product(context_, vectors().transpose(), image, defect, -1);
  defect -= unrefined(defect);
  add_product(context_, vectors(), defect, image);
  scale_rows(context_, image, inverse_roots_);
}

// Twice, since a rounding error in the mean would pass for a component.
RowVec Basis::centre(Mat& image) const {
  const RowVec mean = centre_columns(context_, image, weights_, moments_.count);
  return mean + centre_columns(context_, image, weights_, moments_.count);
}

double Basis::inexact_noise() const {
  const Operator::ProductError precision = kernel_.precision();
  return std::max(precision.single * norm() + precision.left_out, measured_noise_);
}

Mat Basis::unrefined(const Mat& coordinates) const {
  return product(context_, unrefined_, coordinates);
}

Vec Basis::refinement_errors(const Mat& coordinates) const {
  const Mat turned = product(context_, refinement_errors_, coordinates);
  return coordinates.cwiseProduct(turned).colwise().sum().cwiseMax(0).cwiseSqrt();
}

void Basis::forget_refinements() {
  refined_ = false;
  unrefined_.setIdentity();
  refinement_errors_.setZero();
}

// With U = √S V Q, the pass gives K U. That is what P Q should be, and as K is symmetric, it also
// gives what UᵀP should be.
void Basis::refine(const Mat& coordinates, const Mat& mix) {
  const Mat& q = coordinates;
  Mat u = components(q);
  Mat image(u.rows(), u.cols());
  const Mat errors = kernel_.apply_within(context_, u, mix, image);
  if (refined_) match_refined(product(context_, vectors(), q), image);
  refined_ = true;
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
  const Mat turned = unrefined(q);
  const double share = q.cwiseProduct(turned).sum();
  measured_noise_ = std::max(measured_noise_, image.norm() / std::sqrt(share));

  // P ← P + S⁻¹U D, for the defect D of UᵀP.
  add_product(context_, u.transpose(), centred, defect, -1);
  scale_rows(context_, u, inverse_roots_);
  scale_rows(context_, u, inverse_roots_);
  const RowVec mean = centre(u);
  defect.noalias() -= moments_.count * mean.transpose() * moments_.mean;
  add_product(context_, u, defect, centred);
  add_product(context_, mean, defect, moments_.mean);

  mark_refined(q, errors);
  least_column_ = 0;
  add_moments(0);
}

void Basis::mark_refined(const Mat& coordinates, const Mat& errors) {
  const Mat& q = coordinates;
  if (errors.size() > 0) {
    refinement_errors_ += product(context_, product(context_, q, errors), q.transpose());
  }
  // G ← (I − Q Qᵀ) G (I − Q Qᵀ)
  for (int side = 0; side < 2; ++side) {
    project_out(context_, q, unrefined_);
    unrefined_.transposeInPlace();
  }
}

void Basis::rotate(const Mat& rotation) {
  for (Mat* square : {&unrefined_, &refinement_errors_}) {
    if (inexact())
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

void Basis::rotate_to_principal_axes() {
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
  rotated_ = refined_ = false;
  unrefined_.resize(0, 0);
  refinement_errors_.resize(0, 0);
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
