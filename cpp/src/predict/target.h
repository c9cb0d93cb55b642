#pragma once

// The second stage: what a classifier and a regressor share in adapting to one target.

#include "predict/learner.h"
#include "predict/predictor.h"

namespace tcakit::prediction {

// A sample of a target, beside the source. All that it refers to must outlive it.
struct Target {
  // `own_outputs` are the model's classes or real targets that are answered for, in any order.
  // `unadapted` is the scaling of the source's own head.
  Target(const Task& task, const Source& source, const Examples& examples,
         std::vector<Index> own_outputs, const std::shared_ptr<const ColumnScaling>& unadapted);

  bool has_new_class() const { return outputs.size() > source.outputs.size(); }
  // The part of the weight that the labels should have beside the source's, given their residuals.
  double labels_part(const Mat& residuals, Index output = 0) const;
  // A scaling that takes `moves` off the movable features' means, and multiplies their spreads.
  std::shared_ptr<const ColumnScaling> moved(const RowVec& moves, const RowVec& stretches) const;

  const Task& task;
  const Source& source;
  const Examples& examples;
  std::vector<Index> outputs;
  // From the source's outputs to these: a 1 where two are the same.
  Mat from_source;
  Constants constants;
  Vec weights;  // of the examples, with a sum of 1

  // Of the labelled examples. Each class has the same weight, and all of them together have 1.
  Mat responses;
  Vec label_weights;
  Vec own_label_weights;  // without those of the rows that they stand for
  RowVec label_factors;   // for each label, from a row's own weight to that

  // The source's scaling with this target's outlier bounds, and the movable features as it reads
  // them.
  std::shared_ptr<const ColumnScaling> as_given;
  RowVec means, spreads;
  RowVec trust;            // in those, from 0 for a column that must stay as it is to 1
  RowVec trust_in_faults;  // A fault is far larger than chance, so fewer rows show it.
};

// The target's sample in one scaling, as one learner's features. The last feature is 1.
class DesignMatrix {
 public:
  DesignMatrix(const Target& target, const Learner& learner,
               std::shared_ptr<const ColumnScaling> scaling, const OwnedRows& block);

  // Adds features for what the target's rows hold and the source's lack, such as other words.
  void extend(const OwnedRows& block);

  const Target& target() const { return *target_; }
  const std::shared_ptr<const ColumnScaling>& scaling() const { return scaling_; }
  const Learner& learner() const { return *learner_; }
  const Mat& features() const { return features_; }
  // Over all of the target's labelled rows.
  const LabelledSums& labelled() const { return labelled_; }
  // The source's Σ w f yᵀ.
  Mat source_moment() const;
  Mat class_means() const;
  // The weights whose function is nearest to these values of the sample, with the least ridge.
  Mat regression(const Mat& values) const;
  // The function features · weights of a new row.
  Head head(const Mat& weights) const;

 private:
  void sum_sample(const Vec& weights);

  const Target* target_;
  const Learner* learner_;
  std::shared_ptr<const ColumnScaling> scaling_;
  Mat features_;
  LabelledSums labelled_;
  // The added features are those of a kernel PCA on the target, less their regression on the
  // others.
  std::optional<KernelPca> own_pca_;
  Mat overlap_;
};

// Minimises (1 − p)·(the source's squared error + ‖EW‖²) + p·(that on the target's labels) +
// tr(WᵀRW) + η‖W‖² for any E, where R is a penalty or empty, and η is the learner's ridge.
class Ridge {
 public:
  // The design must outlive the ridge. η is that of the source's `output`.
  Ridge(const DesignMatrix& design, double labels_part, const Mat& penalty = {}, Index output = 0);

  const DesignMatrix& design() const { return *design_; }
  // W, where each row of `shifts` is a row of E.
  Mat solve(const Mat& shifts = {}) const;
  // How much of the labels' variance these weights explain.
  double signal(const Mat& weights) const;
  // For each labelled example and with no E, response minus score; and that had it been left out.
  Mat residuals() const;
  Mat leave_one_out_residuals() const;

 private:
  const DesignMatrix* design_;
  double part_;
  Mat lower_, moment_, weights_;
};

// What adapting to a target gives. The heads and the shares have a column for each of its outputs.
struct Adaptation {
  // A classifier has a head for each hypothesis, but leaves the first, which is the unadapted
  // model's, to the caller. A regressor has their weighted sum.
  std::vector<Hypothesis> hypotheses;
  std::vector<Head> heads;
  RowVec shares;
  double amount = 0;
  std::string reason;
  NoveltyDetector detector;
};

Adaptation adapt_classifier(const Target& target);
Adaptation adapt_regressor(const Target& target);

// The blend of the source's learners in a scaling, before a classifier's calibration.
Head source_head(const Task& task, const Source& source,
                 const std::shared_ptr<const ColumnScaling>& scaling);

// The source's own classifier, for these shares of its outputs.
Head unadapted_classifier(const Task& task, const Source& source,
                          const std::shared_ptr<const ColumnScaling>& scaling,
                          const RowVec& shares);

// How unlike the source a row is. docs/predictors.md has the measure in words.

// Gives the source its reaches, and the strangeness of its held-out rows. `held_out` has their
// scores.
void learn_strangeness(const Task& task, const RidgeTrainer& trainer, const Mat& held_out,
                       const Vec& weights, Source& source);

Constants constants_of(const Task& task, const SampleColumns& cells, const Encoding& encoding);

// For rows that are taken to be like the source's in this scaling.
NoveltyDetector source_detector(const Source& source, std::shared_ptr<const ColumnScaling> scaling);

// The target's sample in one scaling, with a classifier's scores before calibration.
struct ScoredRows {
  std::shared_ptr<const ColumnScaling> scaling;
  const OwnedRows& block;
  Mat scores;
};

// The share of the target's rows that are no stranger than most of the source's.
double familiar_share(const Target& target, const ScoredRows& scored);

// The last of the scored rows are in the scaling of the design. `classes` has a classifier's answer
// for each row, and `amount` is how far it was adapted.
NoveltyDetector target_detector(const DesignMatrix& design,
                                const std::vector<ScoredRows>& all_scored,
                                const std::vector<Index>& classes = {}, double amount = 0);

// For each row, the share of the source's held-out rows that are less strange.
Vec novelty_of(const Context& context, const Source& source, const NoveltyDetector& detector,
               const Rows& rows);

}  // namespace tcakit::prediction
