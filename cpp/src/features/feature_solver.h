#pragma once

#include "linalg/factor.h"
#include "solver/pencil.h"

namespace tcakit {

// For features Φ with K = ΦΦᵀ, let RᵀR be their scatter, and let M be R under the row √n·mean(Φ).
// Then Φ = V M for the orthonormal V = [1/√n, HΦR⁺], so P = K V = Φ Mᵀ, and the moments of P follow
// from those of Φ. V is never formed, and a large mean stays in a row of its own.

// If the others leave less than this share of a feature's variance, that is rounding in the sums.
constexpr double lost_share = 1e-12;

struct FeatureSolution {
  Solution solution;  // without vectors or an embedding
  Mat coordinates;    // c, where W = V c
  Mat weights;        // the embedding is the row, or its kernel with the landmarks, times these
  // If asked for, with landmarks: the embedding is Φu, and W is SΦa.
  Mat u{}, a{};
  std::map<TermPtr, Mat> thin{};  // as in RitzPairs
};

// What pivots that stand for the true kernel leave of it, K − K̂. That counts as an error.
struct KernelRemainder {
  double norm = 0;
  // If there are any, the last pivots are a sample of the rows, and these are the roots of their
  // weights. The error is then measured on them, in place of the bound that the norm gives.
  Vec check_roots{};
};

// The factor R for a row's own features, and what it leaves in doubt.
class Spread {
 public:
  // The moments are those of the map's features. Both must outlive this.
  Spread(const Context& context, const FeatureMap& map, const Moments& moments);

  const PivotedCholesky& factor() const { return factor_; }
  Index rank() const { return factor_.factor.rows(); }
  // The mean of the rows, and the length of each of their columns with and without that mean.
  const RowVec& row_mean() const { return row_mean_; }
  const RowVec& column_lengths() const { return column_lengths_; }
  const RowVec& column_spreads() const { return column_spreads_; }
  // The length of the error that the rounding of the input puts in each feature.
  const Vec& data_noise() const { return data_noise_; }

  // Whether some feature is so nearly a combination of others that the sums lose its own part.
  bool has_near_dependence() const;
  // The most variance that the factor may have lost in that way.
  double hidden_variance() const;
  // Replaces each such feature by its own part. The rows must then be summed again.
  void separate(FeatureMap& map) const;

  // W = S V c on the rows that were summed.
  Mat components(const Rows& rows, Span<double> weights, const Mat& coordinates) const;

 private:
  Eigen::Array<bool, Eigen::Dynamic, 1> nearly_dependent() const;

  const Context& context_;
  const FeatureMap& map_;
  const Moments& moments_;
  RowVec row_mean_, column_lengths_, column_spreads_;
  Vec data_noise_;
  PivotedCholesky factor_;
};

// R₁₁⁻¹ R, where R₁₁ holds the pivots' columns: each column as a combination of the pivots.
Mat on_pivots(const Context& context, const PivotedCholesky& factor);

// The quick way to solve from sums: carry the moments from the features to P, as explained above,
// and solve the pencil. Φ is the rows themselves, or K_nr L⁻ᵀ where L Lᵀ is the landmarks' kernel.

class FeatureSolver {
 public:
  // For a row's own features, which must not be recombined.
  FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                const Spread& spread);
  // For landmarks. It takes the scatter out of the sums.
  FeatureSolver(const Context& context, const FeatureMap& map, Moments& sums,
                KernelRemainder remainder);
  // For thin passes, which give a factor of the scatter of Φ, and the trace.
  FeatureSolver(const Context& context, const FeatureMap& map, const Moments& sums,
                const Mat& factor, double trace, KernelRemainder remainder);

  // The sums must have a moment for each of the objective's terms.
  FeatureSolution solve(const Moments& sums, const Objective& objective, const Request& request,
                        bool with_vectors = false);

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
  RowVec whitened_mean(const Moments& sums) const;
  Mat vector_weights(const Moments& sums, const Objective& objective, const RitzPairs& ritz,
                     const Mat& u) const;
  Rounding landmark_rounding(const Objective& objective, const RitzPairs& ritz, const Mat& weights,
                             const Mat& u, const Mat& a) const;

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
  KernelRemainder remainder_;
  double trace_ = 0;
  double total_ = 0;
};

// The careful way to solve from the sums of a row's own features. It keeps every term as a factor,
// so it is right however the features' scales differ. It measures its own error, by solving again
// with each factor moved by about its rounding.

FeatureSolution solve_by_factors(const Context& context, const FeatureMap& map, const Moments& sums,
                                 const Spread& spread, const Objective& objective, Index count);

// Its memory, for a map of this width on rows of so many features.
double factor_solver_bytes(Index width, Index cols);

}  // namespace tcakit
