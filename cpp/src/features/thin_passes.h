#pragma once

// A solve needs the scatter C of the landmarks' features Φ on only a few directions V. A thin pass
// takes Y = C V from all rows, in 4·r·b operations a row where the whole of C takes r². A sample of
// the rows stands in on all other directions, as in a BFGS update:
//
//   Ĉ = Y (VᵀY)⁻¹ Yᵀ + (what the sample's scatter leaves once V is regressed out).

#include "features/feature_sums.h"
#include "solver/pencil.h"

namespace tcakit {

constexpr Index thin_sample_rows = 8192;
// On fewer rows, the passes over the sample would cost what the others save.
constexpr Index least_thin_rows = 6 * thin_sample_rows;

// R, where RᵀR = Y (VᵀY)⁻¹ Yᵀ for a scatter's images Y of some directions V. A direction is dropped
// if its spread is under `rounding` times the largest.
Mat nystrom_factor(const Context& context, const Mat& directions, const Mat& images,
                   double rounding);

struct ThinTask {
  Index rows, count;          // of the fit, and of its components
  std::optional<double> tol;  // Unset: it follows the error of the landmarks.
  Rows at_hand;               // as many of the rows as there are here, for their reach
};

class ThinPasses {
 public:
  // Null if the whole sum is cheaper. The sample is of at most thin_sample_rows. The context and
  // the map, whose landmarks are factored, must outlive the result.
  static std::unique_ptr<ThinPasses> if_cheaper(const Context& context, const FeatureMap& map,
                                                const Rows& sample, const Vec& weights,
                                                const ThinTask& task);

  // The directions of the next pass, and what that pass has summed.
  const ThinDirections& next() const { return next_; }
  void take(const FeatureSums& sums);

  // R, where Ĉ = RᵀR.
  const Mat& factor() const { return factor_; }
  // Estimates the residual of a solution, given the weights u and a that take Φ to its embedding
  // and to W. Any directions that it takes to get within `tol` become those of the next pass.
  double residual(const Mat& u, const Mat& a, double tol);
  // False once the passes have cost twice the whole sum, or if they cannot reach `tol`.
  bool may_reach(double tol) const;

  double tol() const { return tol_; }
  // The share of K's trace that the landmarks miss, on a part of the sample.
  double missed_trace() const { return missed_trace_; }

 private:
  ThinPasses(const Context& context, const FeatureMap& map) : context_(context), map_(map) {}
  // False if the first pass would need over `widest` directions.
  bool learn_sample(const Rows& sample, const Vec& weights, const ThinTask& task, double widest);
  void aim_at(Mat directions);
  // C times the directions of the next pass, over the rows that were summed.
  Mat images(const FeatureSums& sums) const;
  Mat misjudged_landmarks(double faintest) const;

  const Context& context_;
  const FeatureMap& map_;
  double tol_ = 0, missed_trace_ = 0;
  double rounding_ = 0;     // the relative error of a pass in single precision
  double passes_left_ = 0;  // until they have cost twice the whole sum
  Mat prior_;               // a factor of the sample's scatter, for each unit of weight
  Mat known_, images_;      // V and Y
  Mat pending_, factor_;
  ThinDirections next_;
  RowVec variances_;     // of each pivot's kernel, summed over all rows
  double surprise_ = 0;  // how far Ĉ was off on a typical direction of the last pass
};

}  // namespace tcakit
