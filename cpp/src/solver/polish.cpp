#include "solver/polish.h"

#include "linalg/multiply.h"
#include "solver/draft_check.h"
#include "solver/orthogonal.h"

namespace tcakit {
namespace {

// A direction that holds less than this share of the tolerance is not worth its place in the pass.
constexpr double negligible_error = 0.01;

// A polish may leave this share of the tolerance in a component, and as much in its y. If it has
// left several times that, it was made for another solve.
constexpr double allowed_error = 0.05, stale_error = 3 * allowed_error;

// The coordinates of the components, then of their y, scaled so that an error of ν in each column
// of P is a relative error of ν times their length. They are padded if the basis has grown.
Mat scaled_coordinates(const Search& search, const Trial& trial) {
  const Index count = trial.ritz.count();
  RitzPairs ritz = trial.ritz;
  ritz.coefficients.conservativeResizeLike(Mat::Zero(search.basis.size(), count));
  Mat both = Mat::Zero(search.basis.size(), 2 * count);
  both.leftCols(count) =
      ritz.coefficients *
      sizes_of(search.context, search.basis.moments(), ritz).cwiseInverse().asDiagonal();
  both.topRightCorner(trial.inside.rows(), count) = trial.inside;
  return both;
}

}  // namespace

Vec draft_errors(const Search& search, const Trial& trial) {
  const Index count = trial.ritz.count();
  if (!search.basis.drafted() || count == 0) return Vec::Zero(count);
  const Mat both = scaled_coordinates(search, trial);
  const Vec squares = both.cwiseProduct(search.basis.unpolished(both)).colwise().sum();
  const Vec errors = search.basis.draft_noise() * squares.cwiseMax(0).cwiseSqrt() +
                     search.basis.polish_errors(both);
  return errors.head(count) + errors.tail(count);
}

void polish(Search& search, const Trial& trial) {
  Basis& basis = search.basis;
  const double tol = search.request.tol;
  const Mat both = scaled_coordinates(search, trial);
  if (basis.polish_errors(both).maxCoeff() > stale_error * tol) basis.distrust_polishes();
  const Mat directions = leading_directions(
      search.context, Mat(basis.size(), 0), basis.unpolished(both),
      negligible_error * tol / basis.draft_noise(), polish_width(search.request.count));
  const Mat mix = product(search.context, directions.transpose(), both);
  if (const std::optional<Mat> errors = harmless_errors(search, directions, mix)) {
    basis.vouch_for(directions, *errors);
  } else {
    search.polish(directions, mix / (allowed_error * tol));
  }
}

}  // namespace tcakit
