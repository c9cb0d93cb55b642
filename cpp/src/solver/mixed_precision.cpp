#include "solver/search.h"

namespace tcakit {
namespace {

// On fewer rows inexact passes seldom pass, and a refinement costs little more than the check.
constexpr Index least_rows = 8000;
constexpr Index sampled_rows = 256;
// A component and its y may together be off by this share of the tolerance.
constexpr double passable_error = 0.7;
// Errors are not independent from row to row if their sum is so many standard errors from 0.
constexpr double most_standard_errors = 4.5;
// The standard deviation of a component's turn towards the others, in tolerances. At six times
// that, a default fit would be off by 1e-5.
constexpr double passable_turn = 1.7;

// Half of the rows are drawn evenly. The others are drawn where the vectors lie, since the errors
// of a small group's component lie on that group.
Draw draw_for(const Mat& vectors) {
  Vec totals = vectors.rowwise().squaredNorm() / real(vectors.cols());
  for (Index i = 0; i < totals.size(); ++i) {
    totals(i) += 1 / real(totals.size()) + (i > 0 ? totals(i - 1) : 0);
  }
  Random random(0);
  return draw_in_proportion(totals, {}, sampled_rows, random);
}

// Errors eⱼ turn component j towards zᵢ by 2 zᵢᵀeⱼ over the relative gap between their θ. That is
// small even for a near tie, provided that the terms of zᵢᵀeⱼ have random signs. Each row of
// `images` and `errors` is one of the sample's, and stands for so many.
bool keeps_components_apart(const Search& search, const Mat& images, const Mat& errors,
                            const Vec& stands_for) {
  const Context& context = search.context;
  const Basis& basis = search.basis;
  const RitzPairs ritz = solve_pencil(context, basis.moments(), search.objective, errors.cols() + 1,
                                      basis.data_noise());
  Mat z = product(context, images, ritz.coefficients);
  scale_columns(z, sizes_of(context, basis.moments(), ritz).cwiseInverse().transpose());
  const Mat weighted = stands_for.asDiagonal() * z;
  const Mat squares = errors.cwiseAbs2();
  const Mat sums = product(context, weighted.transpose(), errors);
  const Mat chance = product(context, Mat(weighted.cwiseAbs2()).transpose(), squares).cwiseSqrt();
  if ((sums.array().abs() > most_standard_errors * chance.array()).any()) return false;

  const Mat variances = product(context, Mat(weighted.cwiseProduct(z)).transpose(), squares);
  for (Index j = 0; j < std::min(errors.cols(), ritz.count()); ++j) {
    Eigen::ArrayXd gaps =
        1 - ritz.values.array().min(ritz.values(j)) / ritz.values.array().max(ritz.values(j));
    gaps(j) = 1;
    const double turn = 2 * std::sqrt((variances.col(j).array() / gaps.square()).sum());
    if (!(turn <= passable_turn * search.request.tol)) return false;
  }
  return true;
}

// A direction that holds less than this share of the tolerance is not worth its place in the pass.
constexpr double negligible_error = 0.01;

// A refinement may leave this share of the tolerance in a component, and as much in its y. If it
// has left several times that, it was made for another solve.
constexpr double allowed_error = 0.05, stale_error = 3 * allowed_error;

// The coordinates of the components, then of their y, scaled so that an error of ν in each column
// of P is a relative error of ν times their length. They are padded if the basis has grown.
Mat scaled_coordinates(const Search& search, const RitzIterate& current) {
  const Index count = current.ritz.count();
  RitzPairs ritz = current.ritz;
  ritz.coefficients.conservativeResizeLike(Mat::Zero(search.basis.size(), count));
  Mat both = Mat::Zero(search.basis.size(), 2 * count);
  both.leftCols(count) =
      ritz.coefficients *
      sizes_of(search.context, search.basis.moments(), ritz).cwiseInverse().asDiagonal();
  both.topRightCorner(current.inside.rows(), count) = current.inside;
  return both;
}

}  // namespace

std::optional<Mat> harmless_errors(const Search& search, const Mat& directions, const Mat& mix) {
  const Context& context = search.context;
  const Basis& basis = search.basis;
  // What pivots leave out of an inexact pass is no rounding error, and does not cancel.
  if (search.kernel.rows() < least_rows || search.kernel.precision().left_out > 0 ||
      directions.cols() == 0) {
    return std::nullopt;
  }
  Mat vectors = product(context, basis.vectors(), directions);
  const Draw drawn = draw_for(vectors);
  scale_rows(context, vectors, basis.roots());
  Mat errors = search.kernel.apply_on_rows(context, drawn.places, vectors);
  Mat images = basis.centred_images()(drawn.places, all);
  add_product(context, Mat(images.rowwise() + basis.moments().mean), directions, errors, -1);
  for (Index k = 0; k < errors.rows(); ++k) {
    errors.row(k) *= weight_at(basis.roots(), drawn.places[k]);
    images.row(k) *= weight_at(basis.roots(), drawn.places[k]);
  }

  const Index count = mix.cols() / 2;
  const Mat mixed = product(context, errors, mix);
  const RowVec lengths = (drawn.weights.transpose() * mixed.cwiseAbs2()).cwiseSqrt();
  if (!((lengths.head(count) + lengths.tail(count)).array() <= passable_error * search.request.tol)
           .all() ||
      !keeps_components_apart(search, images, mixed.leftCols(count), drawn.weights)) {
    return std::nullopt;
  }
  return symmetric_product(context, errors.transpose(), Mat(drawn.weights.asDiagonal() * errors));
}

Vec inexact_errors(const Search& search, const RitzIterate& current) {
  const Index count = current.ritz.count();
  if (!search.basis.inexact() || count == 0) return Vec::Zero(count);
  const Mat both = scaled_coordinates(search, current);
  const Vec squares = both.cwiseProduct(search.basis.unrefined(both)).colwise().sum();
  const Vec errors = search.basis.inexact_noise() * squares.cwiseMax(0).cwiseSqrt() +
                     search.basis.refinement_errors(both);
  return errors.head(count) + errors.tail(count);
}

void refine(Search& search, const RitzIterate& current) {
  Basis& basis = search.basis;
  const double tol = search.request.tol;
  const Mat both = scaled_coordinates(search, current);
  if (basis.refinement_errors(both).maxCoeff() > stale_error * tol) basis.forget_refinements();
  const Mat directions = leading_directions(
      search.context, Mat(basis.size(), 0), basis.unrefined(both),
      negligible_error * tol / basis.inexact_noise(), refinement_width(search.request.count));
  const Mat mix = product(search.context, directions.transpose(), both);
  if (const std::optional<Mat> errors = harmless_errors(search, directions, mix)) {
    basis.mark_refined(directions, *errors);
  } else {
    search.refine(directions, mix / (allowed_error * tol));
  }
}

}  // namespace tcakit
