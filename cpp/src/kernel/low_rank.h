#pragma once

#include "base/random.h"
#include "kernel/mapping.h"
#include "kernel/tile_operator.h"

namespace tcakit {

// Rows whose kernel functions nearly span those of all rows, chosen as in a randomly pivoted
// Cholesky factorisation. They give K̂ = K_nr (L Lᵀ)⁻¹ K_rn, where L Lᵀ is the pivots' own kernel.
// The remainder K − K̂ is positive semidefinite, so its diagonal bounds it. Only L is kept.

// K − K̂ among some rows, from their kernel and L⁻¹ k(pivots, rows). Each row and column is
// multiplied by its entry of `roots`.
Mat weighted_remainder(const Context& context, Mat kernel, const Mat& features, const Vec& roots);

// Of a positive semidefinite matrix, by a few steps of the power method.
double rough_norm(const Mat& matrix);

// Any machine can factor the pivots' kernel, as none is nearer than this to the others' span.
constexpr double least_pivot = 1e-12;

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
  void scan();
  double scanned_trace() const { return totals_(totals_.size() - 1); }
  Index scanned_blocks() const { return scanned_blocks_; }
  // A row's chance is in proportion to its part of the last scan's trace, so no far group is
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
  Vec totals_;              // running, of the weights times the last scan's diagonal
  Index scanned_blocks_ = 0;
};

// Judges from the fall of an error so far whether some number of pivots will bring it down to 1.
class ErrorDecay {
 public:
  explicit ErrorDecay(Index most_pivots) : most_(most_pivots) {}

  bool hopeless(Index pivots, double error);

 private:
  Index most_;
  std::vector<std::pair<Index, double>> errors_;
};

// Products with a kernel matrix of low numerical rank, in time that is linear in the rows.
// docs/solver.md has the method.

// Grows the pivots until the remainder's norm is under the goal, as a scan of all rows confirms,
// and gives that norm. There is none if that would take over `most` pivots.
std::optional<double> cover(Pivots& pivots, double goal, Index most);

// Some functions, as k(x, pivots) · weights.
struct Interpolant {
  PackedRows<double> pivots;
  Mat weights;
  Mat errors;  // Dᵀ S D over all rows, for the errors D and the rows' weights S
};

// Takes the true values of the functions k(x, anchors) · factors at more and more pivots, until
// those at other rows show that no column of D · mix is longer than 1. There is none if that would
// take over `most` pivots.
std::optional<Interpolant> interpolate(const Context& context, Pivots& pivots,
                                       const PackedRows<double>& anchors,
                                       const ConstMatRef& factors, const Mat& mix, Index most);

// With more pivots, functions that are sums over so many anchors are sooner taken at all rows.
Index most_useful_pivots(Index rows, Index anchors);

// The memory of the pivots, and of interpolating so many functions.
double interpolation_bytes(const Context& context, const Rows& rows, Index most, Index functions);

// A mapping whose anchors are a few of these rows, and which on all of them is within `tol` of the
// given one, as a share of each component's spread. There is none unless that saves time.
std::optional<Mapping> interpolated_within(const Context& context, const Mapping& mapping,
                                           const Rows& rows, double tol);

// The pivots with which a fit starts.
struct LowRankStart {
  std::shared_ptr<Pivots> pivots;
  double remainder;  // the norm of what they leave of K
  double faintest;   // an estimate of K's eigenvalue that goes with the last component
  Index most_pivots;
  Index blocks;  // of the pivots at the start
};

// A positive semidefinite K whose inexact passes are those of a few pivots. Any other product is
// interpolated from as many more as it takes or, if those are too many, summed over all tiles.
class LowRankOperator : public Operator {
 public:
  // `packed` holds the pivots' rows. It and the context must outlive the operator.
  LowRankOperator(const Context& context, const PackedRows<double>& packed, LowRankStart start,
                  ProductError precision);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;
  void apply_inexact(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat apply_within(const Context& context, const ConstMatRef& block, const Mat& mix,
                   MatRef out) override;
  double seconds_per_pass(const Context& context, Index width) const override;

 private:
  TileOperator<double>& tiles(const Context& context);

  const PackedRows<double>& packed_;
  LowRankStart start_;
  Index first_blocks_;
  PackedRows<double> first_pivots_;
  std::optional<TileOperator<double>> tiles_;
};

}  // namespace tcakit
