#pragma once

// The quick way to solve from sums: carry the moments from the features to P, as spread.h explains,
// and solve the pencil. Φ is the rows themselves, or K_nr L⁻ᵀ where L Lᵀ is the landmarks' kernel.

#include "features/spread.h"
#include "solver/pencil.h"

namespace tcakit {

class FeatureSolver {
 public:
  // For a row's own features, which must not be recombined.
  FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                const Spread& spread);
  // For landmarks. It takes the scatter out of the sums. K is known to within `remainder`.
  FeatureSolver(const Context& context, const FeatureMap& map, Moments& sums, double remainder);

  // The sums must have a moment for each of the objective's terms.
  FeatureSolution solve(const Moments& sums, const Objective& objective, const Request& request);

  // For landmarks: whether the sums resolve the direction of every pivot.
  bool resolves_all() const { return rank_ == length(map_.pivots()); }

  // Carries rows of sums from the map's features to Φ.
  Mat whitened(const Mat& sums) const;
  // For landmarks: the scatter of Φ times each of these rows.
  Mat scatter_along(const Mat& points) const;
  // tr(ΦᵀSΦ) and ‖sᵀΦ‖²
  double trace() const { return trace_; }
  double total() const { return total_; }

  static double bytes(Index width) { return 8 * 12 * real(width) * real(width); }

 private:
  // Sets the moments of P, given R and the mean of Φ.
  void adopt(const Mat& factor, const RowVec& mean);
  // From the map's features to Φ, for a symmetric moment, and from Φ to P, for rows.
  Mat whitened_square(const Mat& square) const;
  Mat on_basis(const Mat& sums) const;
  // From weights on Φ to weights on the kernel with each landmark.
  Mat landmark_weights(Mat weights) const;
  Rounding landmark_rounding(const Objective& objective, const RitzPairs& ritz,
                             const Mat& weights) const;

  const Context& context_;
  const FeatureMap& map_;
  bool whitens_;  // whether the features are the kernel with the landmarks, and not yet Φ
  double sum_rounding_ = 0;  // the error of a sum of products, as a share of their squares
  Vec landmark_squares_;     // the diagonal of their sums
  Mat basis_;                // M; empty for the primal kernel, where P is Φ
  Index rank_ = 0;
  Moments moments_;  // of P
  Vec noise_;
  double hidden_ = 0;  // the largest eigenvalue of K that may have been left out
  double remainder_ = 0;
  double trace_ = 0;
  double total_ = 0;
};

}  // namespace tcakit
