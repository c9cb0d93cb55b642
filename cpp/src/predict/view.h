#pragma once

#include "kernel/feature_map.h"
#include "predict/examples.h"
#include "predict/predictor.h"

namespace tcakit::prediction {

struct ViewKernel {
  KernelType type;
  double sharpness;  // gamma, as a multiple of the median rule's
  bool all_components;
};

// All that is needed to give a view's features to any rows, in a form that can travel.
struct ViewRecipe {
  Columns columns;
  Rescaling rescaling;
  Block landmarks;
  KernelType type;
  double gamma;
  Mat axes;

  void fields(Message& message) { message(columns, rescaling, landmarks, type, gamma, axes); }
  FeatureMap map(const Context& context) const;
};

Mat features_of(const Context& context, const FeatureMap& map, const Mat& axes, const Block& block);

// One way to see the examples: a rescaling, and then the leading principal components of a kernel
// on the landmarks. The kernel is scaled to variance 1, so penalties mean the same in every view.
class View {
 public:
  // The examples and the columns must outlive the view.
  View(const Context& context, const Examples& examples, const Columns& columns,
       Rescaling rescaling, const ViewKernel& kernel);

  // The most features of a view on so many landmarks.
  static Index width_bound(Index landmarks, bool all_components);

  const Examples& examples() const { return *examples_; }
  const Rescaling& rescaling() const { return rescaling_; }
  // The features of the sample.
  const Mat& sample() const { return sample_; }
  ViewRecipe recipe(const Context& context) const;

  // Fᵀ𝓛F / n over the sample, for the normalised Laplacian 𝓛 of its nearest-neighbour graph.
  Mat roughness(const Context& context) const;

  // The function features · weights of a new row. Its constant part is added to `intercept`.
  Scorer scorer(const Context& context, const Mat& weights, RowVec& intercept) const;

 private:
  Block block(const Context& context, Index first, Index size) const;
  Index block_rows() const { return columns_->block_rows(); }
  Block landmarks(const Context& context) const;
  FeatureMap map_on_landmarks(const Context& context, const ViewKernel& kernel) const;
  Mat principal_axes(const Context& context, bool all_components) const;

  const Examples* examples_;
  const Columns* columns_;
  Rescaling rescaling_;
  FeatureMap map_;
  Mat axes_;
  Mat sample_;
};

}  // namespace tcakit::prediction
