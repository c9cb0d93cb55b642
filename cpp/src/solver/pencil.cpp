// On unscaled data (EᵀP)ᵀ(EᵀP) can pass 1e16 μ, and a sum with μI then loses μ altogether. So
// reflections first confine that term to a leading block, where its size does Cholesky no harm.

#include "solver/pencil.h"

#include <cmath>
#include <vector>

#include "base/check.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Swaps coordinate k with `pivot`, then reflects by I − u uᵀ.
struct Reflection {
  Index row;  // of the shifts, which was swapped with row k
  Index pivot;
  RowVec u;
};

void reflect_both_sides(const Reflection& reflection, Index k, Mat& a) {
  if (a.size() == 0) return;
  a.row(k).swap(a.row(reflection.pivot));
  a.col(k).swap(a.col(reflection.pivot));
  const RowVec& u = reflection.u;
  RowVec w(u.size());
  for (Index i = 0; i < a.rows(); ++i) w(i) = a.row(i).dot(u);
  w -= 0.5 * w.dot(u) * u;
  for (Index i = 0; i < a.rows(); ++i) a.row(i) -= u(i) * w + w(i) * u;
}

// Makes `shifts` lower triangular. Pivoting on its largest entry keeps small columns small.
std::vector<Reflection> confine(const Context& context, Mat& shifts, Mat& b, Mat& roughness) {
  std::vector<Reflection> reflections;
  const Index size = shifts.cols();
  for (Index k = 0; k < std::min(shifts.rows(), size); ++k) {
    context.poll();
    Index row = 0;
    Index column = 0;
    const auto rest = shifts.bottomRightCorner(shifts.rows() - k, size - k);
    if (!(rest.cwiseAbs().maxCoeff(&row, &column) > 0)) break;
    shifts.row(k).swap(shifts.row(k + row));
    shifts.col(k).swap(shifts.col(k + column));

    RowVec u = RowVec::Zero(size);
    u.tail(size - k) = shifts.row(k).tail(size - k) / shifts(k, k);
    u(k) += u.norm();
    u *= std::sqrt(2.0) / u.norm();
    for (Index i = k; i < shifts.rows(); ++i) shifts.row(i) -= shifts.row(i).dot(u) * u;
    shifts.row(k).tail(size - k - 1).setZero();
    reflections.push_back({k + row, k + column, std::move(u)});
    reflect_both_sides(reflections.back(), k, b);
    reflect_both_sides(reflections.back(), k, roughness);
  }
  return reflections;
}

void undo(const std::vector<Reflection>& reflections, Mat& vectors, Mat& shifted) {
  for (Index k = length(reflections) - 1; k >= 0; --k) {
    const RowVec& u = reflections[k].u;
    RowVec dots = RowVec::Zero(vectors.cols());
    for (Index i = k; i < u.size(); ++i) dots += u(i) * vectors.row(i);
    for (Index i = k; i < u.size(); ++i) vectors.row(i) -= u(i) * dots;
    vectors.row(k).swap(vectors.row(reflections[k].pivot));
    shifted.row(k).swap(shifted.row(reflections[k].row));
  }
}

// Rounding in the graph term can outweigh μ; a share of the diagonal then makes up for it.
Mat lower_factor(const Context& context, const Mat& a) {
  double jitter = 0;
  for (int attempt = 0; attempt < 8; ++attempt) {
    Mat lower = a;
    lower.diagonal() *= 1 + jitter;
    if (cholesky(context, lower)) return lower;
    jitter = 1e-14 * std::pow(100, attempt);
  }
  throw InvalidArgument("the kernel overflows: scale X down, or lower gamma or degree");
}

Mat variance_and_labels(const Context& context, const Moments& moments, double label_weight) {
  Mat b = (1 - label_weight) * moments.scatter;
  if (label_weight > 0) {
    add_product(context, moments.label_sums.transpose(), moments.label_sums, b, label_weight);
  }
  return b;
}

}  // namespace

RitzPairs solve_pencil(const Context& context, const Moments& moments, const Objective& objective,
                       const PencilRequest& request) {
  const Index size = moments.mean.size();
  Mat b = variance_and_labels(context, moments, objective.label_weight);
  Mat a = objective.has_graph() ? Mat(objective.graph_weight * moments.roughness) : Mat();
  const Vec b_diagonal = b.diagonal();
  const Vec graph_diagonal = objective.has_graph() ? Vec(a.diagonal()) : Vec::Zero(size);
  Mat shifts = moments.shifts(objective.contrast);
  const std::vector<Reflection> reflections = confine(context, shifts, b, a);

  // With no graph, A is μI outside its leading block. Either way b becomes L⁻¹ B L⁻ᵀ.
  const Index rank = length(reflections);
  if (!objective.has_graph()) a.setZero(rank, rank);
  add_product(context, shifts.leftCols(rank).transpose(), shifts.leftCols(rank),
              a.topLeftCorner(rank, rank));
  a.diagonal().array() += objective.mu;
  const Mat lower = lower_factor(context, a);
  const Index lead = lower.rows();
  for (int side = 0; side < 2; ++side) {
    solve_lower(context, lower, b.topRows(lead));
    b.bottomRows(size - lead) *= 1 / std::sqrt(objective.mu);
    if (side == 0) b.transposeInPlace();
  }

  // Spare pairs stand in for any that prove to be noise.
  EigenPairs pairs = largest_eigenpairs(context, b, std::min(request.count + 2, size));
  const Mat errors = product(context, b, pairs.vectors) - pairs.vectors * pairs.values.asDiagonal();
  Mat& c = pairs.vectors;
  solve_lower_transposed(context, lower, c.topRows(lead));
  c.bottomRows(size - lead) *= 1 / std::sqrt(objective.mu);
  Mat shifted = product(context, shifts.leftCols(rank), c.topRows(rank));
  undo(reflections, c, shifted);

  // Here cᵀAc = 1 and cᵀBc = θ.
  RitzPairs ritz;
  std::vector<Index> kept;
  for (Index j = 0; j < c.cols() && length(kept) < request.count; ++j) {
    const double theta = pairs.values(j);
    const Vec squares = c.col(j).cwiseAbs2();
    const double terms = squares.dot(b_diagonal);
    const double amplification = std::max(terms / std::abs(theta), squares.dot(graph_diagonal));
    ritz.amplification = std::max(ritz.amplification, amplification);
    if (!(theta > 1e-12 * terms && theta > squares.dot(request.noise))) continue;
    kept.push_back(j);
    const double allowance = rounding_allowance(request.tol) * pairs.values(0);
    ritz.residual = std::max(ritz.residual, errors.col(j).stableNorm() / (theta + allowance));
  }
  ritz.values = pairs.values(kept);
  if (!kept.empty()) ritz.gap = 1 - pairs.values(Eigen::last) / pairs.values(kept.back());
  ritz.coefficients = c(Eigen::all, kept);
  const Vec lengths = ritz.coefficients.colwise().norm();
  ritz.coefficients *= lengths.cwiseInverse().asDiagonal();
  ritz.shifts = shifted(Eigen::all, kept) * lengths.cwiseInverse().asDiagonal();
  ritz.energies = ritz.values.cwiseQuotient(lengths.cwiseAbs2());
  return ritz;
}

}  // namespace tcakit
