#pragma once

// The second stage: what a classifier and a regressor share in adapting to one target.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "predict/learner.h"
#include "predict/predictor.h"

namespace tcakit::prediction {

// A sample of a target, beside the source. All that it refers to must outlive it.
struct Target {
  // `own_outputs` are the model's classes or real targets that are answered for, in any order.
  // `unadapted` is the frame of the source's own head.
  Target(const Job& job, const Source& source, const Examples& examples,
         std::vector<Index> own_outputs, const std::shared_ptr<const Frame>& unadapted);

  bool has_new_class() const { return outputs.size() > source.outputs.size(); }
  // The part of the weight that the labels should have beside the source's, given their residuals.
  double labels_part(const Mat& residuals, Index output = 0) const;
  // A frame that takes `moves` off the movable features' means, and multiplies their spreads.
  std::shared_ptr<const Frame> moved(const RowVec& moves, const RowVec& stretches) const;

  const Job& job;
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

  // The source's frame with this target's fences, and the movable features as it reads them.
  std::shared_ptr<const Frame> as_given;
  RowVec means, spreads;
  RowVec trust;            // in those, from 0 for a column that must stay as it is to 1
  RowVec trust_in_faults;  // A fault is far larger than chance, so fewer rows show it.
};

// The target's sample in one frame, as one learner's features. The last feature is 1.
class Sight {
 public:
  Sight(const Target& target, const Learner& learner, std::shared_ptr<const Frame> frame,
        const OwnedRows& block);

  // Adds features for what the target's rows hold and the source's lack, such as other words.
  void extend(const OwnedRows& block);

  const Target& target() const { return *target_; }
  const std::shared_ptr<const Frame>& frame() const { return frame_; }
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
  std::shared_ptr<const Frame> frame_;
  Mat features_;
  LabelledSums labelled_;
  // The added features are those of a view on the target, less their regression on the others.
  std::optional<View> own_view_;
  Mat overlap_;
};

// Minimises (1 − p)·(the source's squared error + ‖EW‖²) + p·(that on the target's labels) +
// tr(WᵀRW) + η‖W‖² for any E, where R is a penalty or empty, and η is the learner's ridge.
class Ridge {
 public:
  // The sight must outlive the ridge. η is that of the source's `output`.
  Ridge(const Sight& sight, double labels_part, const Mat& penalty = {}, Index output = 0);

  const Sight& sight() const { return *sight_; }
  // W, where each row of `shifts` is a row of E.
  Mat solve(const Mat& shifts = {}) const;
  // How much of the labels' variance these weights explain.
  double signal(const Mat& weights) const;
  // For each labelled example and with no E, response minus score; and that had it been left out.
  Mat residuals() const;
  Mat held_out_residuals() const;

 private:
  const Sight* sight_;
  double part_;
  Mat lower_, moment_, weights_;
};

// What adapting to a target gives. The heads and the shares have a column for each of its outputs.
struct Adapted {
  // A classifier has a head for each hypothesis, but leaves the first, which is the unadapted
  // model's, to the caller. A regressor has their weighted sum.
  std::vector<Hypothesis> hypotheses;
  std::vector<Head> heads;
  RowVec shares;
  double amount = 0;
  std::string reason;
  Watch watch;
};

Adapted adapt_classifier(const Target& target);
Adapted adapt_regressor(const Target& target);

// The blend of the source's learners in a frame, before a classifier's calibration.
Head source_head(const Job& job, const Source& source, const std::shared_ptr<const Frame>& frame);

// The source's own classifier, for these shares of its outputs.
Head unadapted_classifier(const Job& job, const Source& source,
                          const std::shared_ptr<const Frame>& frame, const RowVec& shares);

}  // namespace tcakit::prediction
