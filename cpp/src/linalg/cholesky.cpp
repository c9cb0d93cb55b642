#include <Eigen/Cholesky>

#include "base/parallel.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// Eigen works on blocks of this size, and the fast products on all between them.
constexpr Index leaf = 16;

Index upper_half(Index size) { return round_up(size / 2, leaf); }

void transpose_into(const Context& context, const ConstMatRef& from, MatRef to) {
  parallel_blocks(context, from.rows(), 64, [&](Index first, Index size, int) {
    to.middleCols(first, size) = from.middleRows(first, size).transpose();
  });
}

}  // namespace

void solve_lower(const Context& context, const ConstMatRef& lower, MatRef b) {
  const Index size = lower.rows();
  if (size <= leaf) {
    lower.triangularView<Eigen::Lower>().solveInPlace(b);
    return;
  }
  const Index top = upper_half(size);
  const Index rest = size - top;
  solve_lower(context, lower.topLeftCorner(top, top), b.topRows(top));
  add_product(context, lower.bottomLeftCorner(rest, top), b.topRows(top), b.bottomRows(rest), -1);
  solve_lower(context, lower.bottomRightCorner(rest, rest), b.bottomRows(rest));
}

void solve_lower_transposed(const Context& context, const ConstMatRef& lower, MatRef b) {
  const Index size = lower.rows();
  if (size <= leaf) {
    lower.transpose().triangularView<Eigen::Upper>().solveInPlace(b);
    return;
  }
  const Index top = upper_half(size);
  const Index rest = size - top;
  solve_lower_transposed(context, lower.bottomRightCorner(rest, rest), b.bottomRows(rest));
  add_product(context, lower.bottomLeftCorner(rest, top).transpose(), b.bottomRows(rest),
              b.topRows(top), -1);
  solve_lower_transposed(context, lower.topLeftCorner(top, top), b.topRows(top));
}

void whiten(const Context& context, const ConstMatRef& lower, Mat& a) {
  solve_lower(context, lower, a);
  a.transposeInPlace();
  solve_lower(context, lower, a);
}

bool cholesky(const Context& context, MatRef a) {
  const Index size = a.rows();
  if (size <= leaf) return Eigen::LLT<MatRef>(a).info() == Eigen::Success;
  const Index top = upper_half(size);
  const Index rest = size - top;
  if (!cholesky(context, a.topLeftCorner(top, top))) return false;
  auto coupling = a.topRightCorner(top, rest);
  transpose_into(context, a.bottomLeftCorner(rest, top), coupling);
  solve_lower(context, a.topLeftCorner(top, top), coupling);
  transpose_into(context, coupling, a.bottomLeftCorner(rest, top));
  add_symmetric_product(context, coupling.transpose(), coupling, a.bottomRightCorner(rest, rest),
                        -1);
  return cholesky(context, a.bottomRightCorner(rest, rest));
}

PivotedCholesky pivoted_cholesky(const Context& context, Mat a, const Vec& floors,
                                 Index most_pivots) {
  constexpr Index batch = 32;
  const Index size = a.rows();
  PivotedCholesky result{Mat(std::min(size, most_pivots), size), {}, {}};
  Vec left = a.diagonal();
  Index rank = 0;
  for (Index pivot = 0; rank < result.factor.rows(); ++rank) {
    if ((left.array() > floors.array()).select(left, 0).maxCoeff(&pivot) <= 0) break;
    // The factor's rows are taken off a in batches, as one product.
    if (rank > 0 && rank % batch == 0) {
      const auto rows = result.factor.middleRows(rank - batch, batch);
      add_symmetric_product(context, rows.transpose(), rows, a, -1);
    }
    auto row = result.factor.row(rank);
    // Only a's lower triangle is kept up to date.
    row.head(pivot) = a.row(pivot).head(pivot);
    row.tail(size - pivot) = a.col(pivot).tail(size - pivot).transpose();
    for (Index k = rank - rank % batch; k < rank; ++k) {
      row -= result.factor(k, pivot) * result.factor.row(k);
    }
    const double root = std::sqrt(left(pivot));
    row /= root;
    for (const Index taken : result.pivots) row(taken) = 0;
    row(pivot) = root;
    left -= row.cwiseAbs2().transpose();
    left(pivot) = -1;
    result.pivots.push_back(pivot);
  }
  result.factor.conservativeResize(rank, size);
  for (Index k = 0; k < rank; ++k) {
    left(result.pivots[k]) = std::pow(result.factor(k, result.pivots[k]), 2);
  }
  result.left = std::move(left);
  return result;
}

}  // namespace tcakit
