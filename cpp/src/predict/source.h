#pragma once

#include "data/column_effects.h"
#include "kernel/mapping.h"
#include "predict/column_analysis.h"

namespace tcakit::prediction {

// The values from which a predictor's scores are summed: an encoded row's kernel with some
// landmarks or, with no landmarks, the row itself.
class KernelBasis {
 public:
  KernelBasis() = default;
  KernelBasis(const Context& context, KernelType type, double gamma, OwnedRows landmarks);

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

struct PcaKernel {
  KernelType type;
  Index most_features;
};

// One way to see encoded rows: the leading principal components of a kernel, as values · axes less
// a centre. The kernel is scaled to variance 1, so penalties mean the same in every kernel PCA.
struct KernelPca {
  KernelPca() = default;
  KernelPca(const Context& context, const OwnedRows& sample, const OwnedRows& landmarks,
            const PcaKernel& kernel);

  Index width() const { return axes.cols(); }
  Mat features(const Context& context, const OwnedRows& block) const;

  std::shared_ptr<const KernelBasis> basis;
  Mat axes;
  RowVec centre;
};

// The first stage: all that is kept of the source, from which any target can be adapted to. It
// holds sums, statistics of the columns and synthetic landmarks, but no row.

// A ridge regression on a kernel PCA, as sums over the labelled rows. Their weights sum to 1, and
// are equal for each class. The kernel PCA is centred and rotated so that the features' scatter is
// diagonal.
struct Learner {
  KernelPca pca;
  Vec variances;
  Mat moment;  // Σ w f yᵀ
  // For each output. Those of a classifier are all alike.
  RowVec ridges, parts;  // in the blend of all learners

  Mat weights() const {
    return moment.array() / (variances.replicate(1, ridges.size()).rowwise() + ridges).array();
  }
};

// The columns that have no feature since they never vary.
struct Constants {
  // Those that are not 0. NaN stands for any value.
  std::vector<Entry> values;
  // The novelty of a row that has another value in one: the share of the rows that have none.
  double novelty = 0;
};

struct Source : ClassMoments {
  bool classifies = true;
  // The model's classes or real targets that it has labels for. All else is in their order.
  std::vector<Index> outputs;
  Encoding encoding;
  std::shared_ptr<const ColumnScaling> scaling;
  std::vector<ColumnScaling> aligned;  // as in Preprocessing. The fit takes it out for its heads.
  std::vector<Learner> learners;
  RowVec mean_response;
  // The products of the learners' leave-one-out residuals, as shares of the responses' variance.
  // Those of one output lie above those of the next, and a classifier's are all alike.
  Mat errors;
  double variance = 1;           // of a response
  double count = 0, weight = 0;  // of the labelled examples

  // The features that a target may move. The ClassMoments are theirs, with a single row for real
  // targets. Where there are several sources, a variance is that within them.
  std::vector<Index> movable;
  RowVec at_median;      // the share of the rows
  RowVec second_values;  // of an indicator, the one that is not its median; else 0

  // A classifier's logits, for equally common classes, are sharpness · scores + biases.
  RowVec shares, biases;
  double sharpness = 1;
  // A regressor's responses are z-scores of the real targets.
  RowVec output_means, output_deviations;

  // For novelty: the factors that give the features common units, if they lack them.
  RowVec units;
  Constants constants;
  // Each landmark's reach, what is added to every distance, and what a top score of 1
  // takes off a row's strangeness.
  Vec reaches;
  double least_distance = 0, score_weight = 0;
  // Of the held-out rows' strangeness: by themselves, and with that of the rows around them.
  Vec quantiles, group_quantiles;

  Mat errors_of(Index output) const {
    return errors.middleRows(output * errors.cols(), errors.cols());
  }
  // The blend's leave-one-out error, as a share of the responses' variance.
  double error(Index output = 0) const;
};

// All of the cells' examples have labels. `scaled` says whether the columns got common units.
Source learn_source(const Task& task, const SampleColumns& cells, const ColumnAnalysis& analysis,
                    bool& scaled);

// The weighted sum of the products of each two matrices of residuals.
Mat residual_products(const std::vector<Mat>& residuals, const Vec& weights);

// Probabilities, and how common each class is in a target.

// Each row of logits as probabilities.
Mat softmax(Mat logits);
// A class of no weight or no share is never predicted, yet its logit stays finite.
RowVec log_of(const RowVec& values);
// The place of each row's largest value.
std::vector<Index> winners_of(const ConstMatRef& values);

// Sets the source's sharpness and biases, for the likeliest labels given their leave-one-out
// scores.
void calibrate(const Task& task, const Mat& scores, const Mat& indicators, const Vec& weights,
               Source& source);

// The shares that make some rows likeliest, by expectation-maximisation (Saerens, Latinne and
// Decaestecker, 2002). The logits are for equally common classes. The steps start from the shares
// `before`, and stay near them where the rows say little.
RowVec likeliest_shares(const Task& task, const Mat& logits, const Vec& weights,
                        const RowVec& before);

}  // namespace tcakit::prediction
