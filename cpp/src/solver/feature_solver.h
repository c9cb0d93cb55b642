#pragma once

// K = ΦΦᵀ for features Φ: the rows themselves, or K_nr L⁻ᵀ where L Lᵀ is the landmarks' kernel.
// Let RᵀR = ΦᵀHΦ, and let M be R under the row √n·mean(Φ). Then Φ = V M for the orthonormal
// V = [1/√n, HΦR⁺], so P = K V = Φ Mᵀ, and the moments of P follow from those of Φ. V is never
// formed, and a large mean stays in a row of its own.

#include "linalg/cholesky.h"
#include "solver/feature_sums.h"
#include "solver/solution.h"

namespace tcakit {

class FeatureSolver {
 public:
  FeatureSolver(const Context& context, const FeatureMap& map, const FeatureSums& sums);

  // For an objective whose groups have changed.
  void regroup(const FeatureSums& sums);

  struct Result {
    Solution solution;  // without vectors or an embedding
    Mat coefficients;   // c, where W = V c
    Mat weights;        // the embedding is the map's features, unshifted, times these
  };
  Result solve(const Objective& objective, Index count, double tol) const;

  // W = V c on the rows that were summed. For their own features only.
  Mat vectors(const Rows& rows, const Mat& coefficients) const;

  // The share of the true kernel's trace that ΦΦᵀ lacks.
  double missed_trace() const { return missed_trace_; }
  // 1ᵀ K 1 / n
  double mean_row_sum() const { return mean_row_sum_; }

 private:
  // Carry rows of sums from the map's features to Φ, and from Φ to P.
  Mat whitened(const Mat& sums) const;
  Mat on_basis(const Mat& sums) const;
  void whiten_moments(Vec& noise);

  const Context& context_;
  const FeatureMap& map_;
  bool primal_;
  std::vector<Index> landmarks_;  // those that the others do not already span
  Mat landmark_lower_;            // L
  PivotedCholesky spread_;        // R
  Mat basis_;                     // M
  RowVec mean_;                   // of the map's features
  Moments moments_;
  Vec noise_;
  double missed_trace_ = 0;
  double mean_row_sum_ = 0;
};

}  // namespace tcakit
