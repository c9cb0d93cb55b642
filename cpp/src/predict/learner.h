#pragma once

#include "predict/source.h"

namespace tcakit::prediction {

// Synthetic landmarks: points that lie where the rows do, but from which no row can be read back.

// The rows are put into disjoint groups of near ones, and each landmark is drawn around a group.
// The order of the rows changes nothing.
struct Landmarks {
  Landmarks(const Task& task, const OwnedRows& block, Index count);

  OwnedRows points;
  // For each row, the first of the rows that it is a near copy of, which may be itself.
  std::vector<Index> originals;
  // For each landmark and each original row, about how much of the row is in the landmark.
  Mat parts;
  // Of dense rows: a further draw of the noise that each landmark has, which is in none of them.
  RowVec noise;
};

// Fits a learner, and finds what it would have scored on rows that it had not seen.

// Weighted sums over labelled examples: Σw·f, Σw·y, Σw·ffᵀ and Σw·fyᵀ.
struct LabelledSums {
  LabelledSums() = default;
  LabelledSums(Index n_features, Index n_responses);

  void fields(Message& message) { message(features, responses, scatter, moment); }
  // Only the lower triangle of the scatter is summed.
  // With `rounded`, in single precision within these rows.
  void add(const Context& context, const ConstMatRef& rows, const Mat& wanted, const Vec& weights,
           bool rounded = false);
  LabelledSums& operator+=(const LabelledSums& other);

  RowVec features, responses;
  Mat scatter, moment;
};

struct SumLabelled : Asking<Topic::labelled_sums, LabelledSums> {
  Preprocessing preprocessing;
  KernelBasis basis;
  Mat axes;
  RowVec centre;
  std::vector<std::uint8_t> has_domain;
  RowVec factors;              // of an example's own weight, by its label
  std::vector<Index> skipped;  // the examples' numbers, in increasing order
  RowVec shift;  // Mapping::shift for features in single precision, and otherwise empty
  // A lighter row counts with this weight, and with the chance that makes up for that.
  double least_weight = 0;
  Mat directions{};  // For a thin pass, whose answer has only the scatter's product with these.

  void fields(Message& message) {
    message(preprocessing.encoding, preprocessing.scaling, preprocessing.aligned, basis, axes,
            centre, has_domain, factors, skipped, shift, least_weight, directions);
  }
  Answer answer(const Context& context, const Portion& portion) const;
};

// The sums of the labelled rows that the sample lacks. `factors` is as in SumLabelled, and the
// `sample` shows whether single precision will do.
LabelledSums sums_beyond(const Task& task, const Examples& examples,
                         const Preprocessing& preprocessing, const KernelPca& pca,
                         const RowVec& factors, const OwnedRows& sample);

// Encoded examples, with all that their learners share.
class RidgeTrainer {
 public:
  // A quick trial is on these `rows` of the examples alone. Otherwise they are all of them, and the
  // whole population is learnt. The examples and the preprocessing must outlive the trainer.
  RidgeTrainer(const Task& task, const Examples& examples, const Preprocessing& preprocessing,
               Index n_landmarks, const std::vector<Index>& rows, bool is_trial);

  struct Trained {
    Learner learner;
    RowVec mean_response;
    Mat residuals;  // of each example, had it and its copies been left out
    double error;   // as a share of the responses' variance
  };
  Trained learn(const PcaKernel& kernel) const;

  const OwnedRows& block() const { return block_; }
  OwnedRows unclipped_block() const;  // of all the examples
  const Landmarks& landmarks() const { return landmarks_; }
  const Mat& responses() const { return responses_; }
  // How much each example counts in a leave-one-out error. These sum to 1.
  const Vec& judging_weights() const { return judging_; }
  double variance() const { return variance_; }

 private:
  Mat leave_one_out(Mat residuals, const Mat& distances) const;

  const Task& task_;
  const Examples& examples_;
  const Preprocessing& preprocessing_;
  bool is_trial_;
  OwnedRows block_;
  Landmarks landmarks_;
  Mat responses_;
  RowVec factors_;
  Vec weights_, judging_;
  Vec copies_weight_, left_out_;  // by original: of it and its copies, and of those held out
  double variance_ = 0;
};

}  // namespace tcakit::prediction
