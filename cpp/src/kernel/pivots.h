#pragma once

// Rows whose kernel functions nearly span those of all rows, chosen as in a randomly pivoted
// Cholesky factorisation. They give K̂ = K_nr (L Lᵀ)⁻¹ K_rn, where L Lᵀ is the pivots' own kernel.
// The remainder K − K̂ is positive semidefinite, so its diagonal bounds it. Only L is kept.

#include "base/draw.h"
#include "kernel/packed_rows.h"

namespace tcakit {

// K − K̂ among some rows, from their kernel and L⁻¹ k(pivots, rows). Each row and column is
// multiplied by its entry of `roots`.
Mat weighted_remainder(const Context& context, Mat kernel, const Mat& features, const Vec& roots);

// Of a positive semidefinite matrix, by a few steps of the power method.
double rough_norm(const Mat& matrix);

class Pivots {
 public:
  // The most that one step adds.
  static constexpr Index step = 64;

  // Estimates, for the remainder with each row and column times the root of its weight.
  struct Remainder {
    double norm, trace;
  };

  struct PackedDraw : Draw {
    PackedRows<double> packed;
  };

  // The kernel must be positive semidefinite. The context, and what the rows and the weights point
  // to, must outlive this.
  Pivots(const Context& context, Rows rows, Span<double> weights, Kernel kernel, Packing packing,
         std::uint64_t seed);

  const Kernel& kernel() const { return kernel_; }
  const Packing& packing() const { return packing_; }
  Index blocks() const { return length(lower_); }
  // The pivots in so many leading blocks, or in all.
  Index count(Index blocks) const { return blocks == 0 ? 0 : lower_[blocks - 1].cols(); }
  Index count() const { return length(places_); }
  // Those of the blocks from `first` to before `end`.
  Rows rows_of(Index first, Index end) const;

  // Adds a block of pivots, unless only rounding is left. The estimates are from before that.
  Remainder grow();
  // Measures the remainder's diagonal on every row, in n r² / 2 products.
  void survey();
  double surveyed_trace() const { return totals_(totals_.size() - 1); }
  Index surveyed_blocks() const { return surveyed_blocks_; }
  // A row's chance is in proportion to its part of the last survey's trace, so no far group is
  // missed.
  PackedDraw draw(Index count);

  // One block's rows of values ← L⁻¹ values, given the earlier rows of the result.
  void solve_block(const Context& context, Index block, MatRef values) const;
  // values ← L⁻ᵀ values, with L cut to so many blocks.
  void solve_transposed(Index blocks, MatRef values) const;

  // The most memory, with up to so many pivots among these rows.
  static double bytes(const Context& context, const Rows& rows, Index count);

 private:
  // L⁻¹ k(pivots, rows)
  Mat features(const Context& context, const PackedRows<double>& rows) const;

  const Context& context_;
  Rows rows_;
  Span<double> weights_;
  Kernel kernel_;
  Packing packing_;
  Random random_;
  std::vector<Index> places_;
  std::vector<Mat> lower_;  // each block's rows of L, up to the diagonal
  Vec totals_;              // running, of the weights times the last survey's diagonal
  Index surveyed_blocks_ = 0;
};

// Judges from the fall of an error so far whether some number of pivots will bring it down to 1.
class Descent {
 public:
  explicit Descent(Index most_pivots) : most_(most_pivots) {}

  bool hopeless(Index pivots, double error);

 private:
  Index most_;
  std::vector<std::pair<Index, double>> errors_;
};

}  // namespace tcakit
