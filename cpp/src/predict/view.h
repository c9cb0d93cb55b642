#pragma once

#include <memory>

#include "kernel/mapping.h"
#include "predict/encoding.h"
#include "predict/tuning.h"

namespace tcakit::prediction {

// The values from which a predictor's scores are summed: an encoded row's kernel with some
// landmarks or, with no landmarks, the row itself.
class Basis {
 public:
  Basis() = default;
  Basis(const Context& context, KernelType type, double gamma, OwnedRows landmarks);

  // A basis that has travelled must be made again from these parts.
  void fields(Message& message) { message(type_, gamma_, landmarks_); }
  KernelType type() const { return type_; }
  double gamma() const { return gamma_; }
  const OwnedRows& landmarks() const { return landmarks_; }
  bool has_landmarks() const { return landmarks_.rows().count() > 0; }

  Mat values(const Context& context, const OwnedRows& block) const;
  // From an encoded row to its values times the weights.
  Mapping mapping(const ConstMatRef& weights) const;

 private:
  KernelType type_ = KernelType::linear;
  double gamma_ = 1;
  OwnedRows landmarks_;
  Anchors<double> packed_;
};

struct ViewKernel {
  KernelType type;
  Index most_features;
};

// One way to see encoded rows: the leading principal components of a kernel, as values · axes less
// a centre. The kernel is scaled to variance 1, so penalties mean the same in every view.
struct View {
  View() = default;
  View(const Context& context, const OwnedRows& sample, const OwnedRows& landmarks,
       const ViewKernel& kernel);

  Index width() const { return axes.cols(); }
  Mat features(const Context& context, const OwnedRows& block) const;

  std::shared_ptr<const Basis> basis;
  Mat axes;
  RowVec centre;
};

}  // namespace tcakit::prediction
