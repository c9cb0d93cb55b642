#pragma once

// The first stage: all that is kept of the source, from which any target can be adapted to. It
// holds sums, statistics of the columns and mixtures of rows, but no row.

#include <memory>
#include <vector>

#include "predict/survey.h"
#include "predict/view.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// A ridge regression on a view, as sums over the labelled rows. Their weights sum to 1, and are
// equal for each class. The view is centred and rotated so that the features' scatter is diagonal.
struct Learner {
  View view;
  Vec variances;
  Mat moment;  // Σ w f yᵀ
  double ridge = 1;
  double part = 0;  // in the blend of all learners

  Mat weights() const {
    return (variances.array() + ridge).inverse().matrix().asDiagonal() * moment;
  }
};

struct Source {
  bool classifies = true;
  // The model's classes or real targets that it has labels for. All else is in their order.
  std::vector<Index> outputs;
  Encoding encoding;
  std::shared_ptr<const Frame> frame;
  std::vector<Frame> aligned;  // as in Reading. The fit takes it out for its heads.
  std::vector<Learner> learners;
  RowVec mean_response;
  // The products of the learners' held-out residuals, as shares of the responses' variance.
  Mat errors;
  double variance = 1;           // of a response
  double count = 0, weight = 0;  // of the labelled examples

  // The features that a target may move. The matrices have a column for each, and a row for each
  // class or a single row. Where there are several sources, a variance is that within them.
  std::vector<Index> movable;
  Mat means, variances;
  RowVec at_median;      // the share of the rows
  RowVec second_values;  // of an indicator, the one that is not its median; else 0

  // A classifier's logits, for equally common classes, are sharpness · scores + biases.
  RowVec shares, biases;
  double sharpness = 1;
  // A regressor's responses are z-scores of the real targets.
  RowVec output_means, output_deviations;

  // For novelty: each landmark's reach, what is added to every distance, and what a top score of 1
  // takes off a row's strangeness.
  Vec reaches;
  double least_distance = 0, score_weight = 0;
  // Of the held-out rows' strangeness: by themselves, and with that of the rows around them.
  Vec quantiles, group_quantiles;

  // The blend's held-out error, as a share of the responses' variance.
  double error() const;
};

// What a fit needs besides its rows.
struct Job {
  const Context& context;
  const PredictorOptions& options;
  Tuning tuning{options.tuning};
};

// All of the cells' examples have labels. `scaled` says whether the columns got common units.
Source learn_source(const Job& job, const Cells& cells, const Survey& survey, bool& scaled);

// The weighted sum of the products of each two matrices of residuals.
Mat residual_products(const std::vector<Mat>& residuals, const Vec& weights);

}  // namespace tcakit::prediction
