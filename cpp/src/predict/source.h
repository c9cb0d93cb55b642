#pragma once

// The first stage: all that is kept of the source, from which any target can be adapted to. It
// holds sums, statistics of the columns and synthetic landmarks, but no row.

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

struct Source {
  bool classifies = true;
  // The model's classes or real targets that it has labels for. All else is in their order.
  std::vector<Index> outputs;
  Encoding encoding;
  std::shared_ptr<const Frame> frame;
  std::vector<Frame> aligned;  // as in Reading. The fit takes it out for its heads.
  std::vector<Learner> learners;
  RowVec mean_response;
  // The products of the learners' held-out residuals, as shares of the responses' variance. Those
  // of one output lie above those of the next, and a classifier's are all alike.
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
  // The blend's held-out error, as a share of the responses' variance.
  double error(Index output = 0) const;
};

// All of the cells' examples have labels. `scaled` says whether the columns got common units.
Source learn_source(const Job& job, const Cells& cells, const Survey& survey, bool& scaled);

// The weighted sum of the products of each two matrices of residuals.
Mat residual_products(const std::vector<Mat>& residuals, const Vec& weights);

}  // namespace tcakit::prediction
