
#include "linalg/multiply.h"
#include "predict/source.h"

namespace tcakit::prediction {

namespace {

constexpr int enough_steps = 40;  // for both iterations below to settle

}  // namespace

Mat softmax(Mat logits) {
  for (Index i = 0; i < logits.rows(); ++i) {
    auto row = logits.row(i);
    row = (row.array() - row.maxCoeff()).exp();
    row /= row.sum();
  }
  return logits;
}

RowVec log_of(const RowVec& values) {
  return values.cwiseMax(std::numeric_limits<double>::min()).array().log();
}

std::vector<Index> winners_of(const ConstMatRef& values) {
  std::vector<Index> winners(values.rows());
  for (Index i = 0; i < values.rows(); ++i) values.row(i).maxCoeff(&winners[i]);
  return winners;
}

// Newton's steps for the sharpness take turns with steps that give each class its own total.
void calibrate(const Task& task, const Mat& scores, const Mat& indicators, const Vec& weights,
               Source& source) {
  // As if one more row had been a mistake, so that perfect scores are not infinitely sure.
  const double smoothing = 1 / real(scores.rows() + 1);
  const Mat wanted = (1 - smoothing) * indicators.array() + smoothing / real(scores.cols());
  const RowVec totals = weights.transpose() * wanted, counts = indicators.colwise().sum();
  const RowVec trust = (counts.array() - 1) / (counts.array() + tuning::half_trusted_rows);
  double& sharpness = source.sharpness = 4;
  RowVec& biases = source.biases = RowVec::Zero(scores.cols());
  for (int step = 0; step < enough_steps; ++step) {
    task.context.poll();
    const Mat chances = softmax((sharpness * scores).rowwise() + biases);
    if (step % 2 == 1) {
      const RowVec found = (weights.transpose() * chances).array() + epsilon;
      biases = trust.array() * (biases.array() + (totals.array() / found.array()).log());
      continue;
    }
    const Vec means = chances.cwiseProduct(scores).rowwise().sum();
    const double slope = weights.dot(means - wanted.cwiseProduct(scores).rowwise().sum());
    const double curvature =
        weights.dot(chances.cwiseProduct((scores.colwise() - means).cwiseAbs2()).rowwise().sum());
    sharpness = std::clamp(sharpness - slope / (curvature + epsilon), sharpness / 2, 2 * sharpness);
  }
}

RowVec likeliest_shares(const Task& task, const Mat& logits, const Vec& weights,
                        const RowVec& before) {
  const Mat likelihoods = softmax(logits);
  const double kept = tuning::least_part;
  const RowVec start = (1 - kept) * before.array() + kept / real(before.size());
  RowVec shares = start;
  for (int step = 0; step < enough_steps; ++step) {
    task.context.poll();
    const Vec factors = weights.cwiseQuotient(likelihoods * shares.transpose());
    shares = shares.cwiseProduct(factors.transpose() * likelihoods);
    shares = (1 - kept) * shares / shares.sum() + kept * start;
  }
  return shares;
}

}  // namespace tcakit::prediction
