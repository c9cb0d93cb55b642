#pragma once

// For features Φ with K = ΦΦᵀ, let RᵀR be their scatter, and let M be R under the row √n·mean(Φ).
// Then Φ = V M for the orthonormal V = [1/√n, HΦR⁺], so P = K V = Φ Mᵀ, and the moments of P follow
// from those of Φ. V is never formed, and a large mean stays in a row of its own.

#include "linalg/cholesky.h"
#include "solver/solution.h"
#include "terms/objective.h"

namespace tcakit {

// If the others leave less than this share of a feature's variance, that is rounding in the sums.
constexpr double lost_share = 1e-12;

struct FeatureSolution {
  Solution solution;  // without vectors or an embedding
  Mat coordinates;    // c, where W = V c
  Mat weights;        // the embedding is the row, or its kernel with the landmarks, times these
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
  bool in_doubt() const;
  // The most variance that the factor may have lost in that way.
  double hidden_variance() const;
  // Replaces each such feature by its own part. The rows must then be summed again.
  void separate(FeatureMap& map) const;

  // W = S V c on the rows that were summed.
  Mat components(const Rows& rows, Span<double> weights, const Mat& coordinates) const;

 private:
  Eigen::Array<bool, Eigen::Dynamic, 1> doubtful() const;

  const Context& context_;
  const FeatureMap& map_;
  const Moments& moments_;
  RowVec row_mean_, column_lengths_, column_spreads_;
  Vec data_noise_;
  PivotedCholesky factor_;
};

// R₁₁⁻¹ R, where R₁₁ holds the pivots' columns: each column as a combination of the pivots.
Mat on_pivots(const Context& context, const PivotedCholesky& factor);

}  // namespace tcakit
