#pragma once

#include "kernel/mapping.h"
#include "linalg/multiply.h"

namespace tcakit {

// A landmark adds nothing once the others span all but this share of its k(x, x).
constexpr double redundant_landmark = 1e-9;

// A few numbers for each row, in whose terms a fit needs only sums: the row's own features, or
// its kernel with the landmarks. A typical value is taken off, so that sums keep their digits.
class FeatureMap {
 public:
  static FeatureMap own_features(const Context& context, const Rows& sample, const Kernel& kernel);
  static FeatureMap on_landmarks(const Context& context, const Rows& landmarks,
                                 const Kernel& kernel);
  // For a dot kernel: each row's coordinates in the span of the given rows. The kernel is that of
  // on_landmarks, but no digit is lost to a matrix of dot products.
  static FeatureMap within_span(const Context& context, const Rows& spanning, const Kernel& kernel);

  // For few features, a kernel that is a plain dot product gains nothing from landmarks. A kernel
  // that cannot have any is refused.
  static bool needs_landmarks(const Kernel& kernel, Index cols, Index n_landmarks);
  // The memory of a map on so many landmarks like these rows, and of filling a block with it.
  static double landmark_bytes(const Context& context, const Rows& rows, const Kernel& kernel,
                               Index n_landmarks);

  Index width() const { return recombined() ? forward_.cols() : shift_.size(); }
  Index cols() const { return cols_; }
  const Kernel& kernel() const { return kernel_; }
  // What is taken off the row, or off its kernel with the landmarks.
  const RowVec& shift() const { return shift_; }
  // The relative rounding error of the rows.
  double precision() const { return precision_; }

  // Both are empty for a row's own features.
  const AnyAnchors& landmarks() const { return landmarks_; }
  const Mat& landmark_kernel() const { return landmark_kernel_; }
  bool has_landmarks() const { return landmark_kernel_.size() > 0; }

  // Factors the landmarks' kernel, for a fit of so many components. If the last of those is faint,
  // the features become K_nr L⁻ᵀ: sums of the kernel's own values would square its condition.
  void factor_landmarks(const Context& context, const Rows& landmarks, Index count);
  // The same with pivots that were chosen elsewhere. If it `whitens`, the features are K_nr L⁻ᵀ.
  void adopt_pivots(const Context& context, std::vector<Index> pivots, bool whitens);
  // The landmarks that the others do not already span, and L, where L Lᵀ is their kernel.
  const std::vector<Index>& pivots() const { return pivots_; }
  const Mat& lower() const { return lower_; }
  // For a dot kernel: whether a landmark that was left out differs from the others' span in a
  // feature too small to show in the dot products.
  bool loses_features() const { return loses_features_; }

  // The least share of a pivot's k(x, x) that the earlier pivots leave.
  double least_pivot_share() const { return least_pivot_share_; }

  // Rows of kernel values with the landmarks as rows of Φ = K_nr L⁻ᵀ, and weights on Φ as weights
  // on those values.
  Mat whitened_kernel(const Context& context, const Mat& rows) const;
  Mat kernel_weights(const Context& context, Mat weights) const;

  // Features of floats come from a copy of the landmarks in single precision. Only for a distance
  // kernel, on features that are not recombined.
  void round_landmarks(const Context& context);
  void stop_rounding() { rounded_landmarks_.reset(); }
  const Anchors<float>& rounded_landmarks() const { return rounded_landmarks_; }
  void fill(const Context& context, const Rows& rows, const RoundedBlock& out) const;

  // Features may be recombined: they are then (φ − shift) · forward. For a row's own features,
  // x − shift is those times backward.
  bool recombined() const { return forward_.size() > 0; }
  const Mat& forward() const { return forward_; }
  const Mat& backward() const { return backward_; }
  // Multiplies the features by a square matrix, which comes with its inverse.
  void recombine(const Context& context, const Mat& mix, const Mat& inverse);

  // With a kernel function, this must not be called from a parallel loop.
  void fill(const Context& context, const Rows& rows, MatRef out) const;
  // The same a piece at a time, each visited on this thread while it is in cache. A piece holds
  // features from `left` on, of the rows from `first` on. One of floats is at most a tile.
  template <class T>
  using Visit = std::function<void(Index first, Index left, const StridedMap<T>& piece)>;
  void for_pieces(const Context& context, const Rows& rows, const Visit<double>& visit) const;
  void for_rounded_pieces(const Context& context, const Rows& rows,
                          const Visit<float>& visit) const;
  // Σ sᵢ k(xᵢ, xᵢ) for the true kernel.
  double trace(const Context& context, const Rows& rows, Span<double> weights) const;

 private:
  FeatureMap(const Rows& rows, Kernel kernel);
  void whiten_features(const Context& context);
  template <class T>
  void for_tiles(const Context& context, const Rows& rows, const PackedRows<T>& landmarks,
                 const Visit<T>& visit) const;
  // Before the shift.
  void fill_kernel(const Context& context, const Rows& rows, MatRef out) const;

  Kernel kernel_;
  Index cols_;
  double precision_;
  RowVec shift_;
  AnyAnchors landmarks_;
  Anchors<float> rounded_landmarks_;
  Mat landmark_kernel_;
  bool loses_features_ = false;
  double least_pivot_share_ = 0;
  std::vector<Index> pivots_;
  Mat lower_, forward_, backward_;
};

}  // namespace tcakit
