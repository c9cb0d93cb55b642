#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// Overwrites a's lower triangle with L, where a = L Lᵀ. False if a is not positive definite.
bool cholesky(const Context& context, MatRef a);

// b ← L⁻¹ b, and b ← L⁻ᵀ b. Only the lower triangle is read.
void solve_lower(const Context& context, const ConstMatRef& lower, MatRef b);
void solve_lower_transposed(const Context& context, const ConstMatRef& lower, MatRef b);

// a ← L⁻¹ a L⁻ᵀ for a symmetric a.
void whiten(const Context& context, const ConstMatRef& lower, Mat& a);

// a ≈ factorᵀ factor, for a positive semidefinite a. The factor's rows fall in size.
struct PivotedCholesky {
  Mat factor;
  std::vector<Index> pivots;
  Vec left;  // what the earlier pivots leave of each diagonal entry

  // L, where L Lᵀ is a's rows and columns at the pivots.
  Mat lower() const { return factor(all, pivots).transpose(); }
};

// Column j is no pivot once what is left of its diagonal is at most floors(j).
PivotedCholesky pivoted_cholesky(const Context& context, Mat a, const Vec& floors,
                                 Index most_pivots = std::numeric_limits<Index>::max());

// Householder QR that pivots on the largest entry, in any row and column. Each row's rounding error
// is then small beside that row, and each column's beside that column, whatever their scales.

// Entry (i, j) is taken for rounding error if it is at most rows(i) · cols(j).
struct Floors {
  Vec rows, cols;
};

// a(all, order) = Q [R; 0], where R is upper triangular and has rank() rows.
class PivotedQr {
 public:
  // It ends when all that is left is under the floors, or with no floors, is 0.
  PivotedQr(const Context& context, Mat a, Floors floors = {});

  Index rank() const { return r_.rows(); }
  const Mat& r() const { return r_; }
  const std::vector<Index>& order() const { return order_; }
  // R with its columns in a's order, so that a = Q [this; 0].
  Mat coordinates() const;
  // The first rank() columns of Q.
  Mat basis(const Context& context) const;

  // block ← Q block
  void apply(const Context& context, MatRef block) const;
  // symmetric ← Qᵀ symmetric Q
  void apply_to_both_sides(const Context& context, Mat& symmetric) const;

 private:
  // Step k swaps row k with `row`, then reflects the rows from k on by I − u uᵀ.
  struct Step {
    Index row;
    RowVec u;
  };

  Index rows_;
  std::vector<Step> steps_;
  std::vector<Index> order_;
  Mat r_;
};

// Rows with the same Gram matrix as the given ones, none of which depends on the others up to the
// floors.
Mat independent_rows(const Context& context, const Mat& rows, const Floors& floors);

// The π ≥ 0 with Σπ = 1 that minimises ‖Σ πᵢ pᵢ‖, given the dot products of the points pᵢ. For the
// mixture of class means that is nearest to a target's mean, take that mean off each of them.
Vec nearest_mixture(const Context& context, const Mat& products);

}  // namespace tcakit
