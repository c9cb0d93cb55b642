#include "predict/shares.h"

#include <cmath>

#include "data/shares.h"
#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

constexpr int calibration_steps = 40, halvings = 10;
// Bounds for scores that are useless, and for scores that are perfect.
constexpr double least_sharpness = 0.1, most_sharpness = 200;
// A class with so many held-out rows gets half of its bias.
constexpr double half_trusted_rows = 20;

}  // namespace

void take_softmax(MatRef logits) {
  for (Index i = 0; i < logits.rows(); ++i) {
    auto row = logits.row(i);
    row = (row.array() - row.maxCoeff()).exp();
    row /= row.sum();
  }
}

// Newton's steps for the sharpness take turns with steps that give each class its own total.
void calibrate(const Context& context, const Mat& scores, const Mat& indicators, const Vec& weights,
               Source& source) {
  // As if one more row had been a mistake, so that perfect scores are not infinitely sure.
  const double doubt = 1 / real(scores.rows() + 1);
  const Mat wanted = (1 - doubt) * indicators.array() + doubt / real(scores.cols());
  const RowVec totals = weights.transpose() * wanted, counts = indicators.colwise().sum();
  const RowVec trust = (counts.array() - 1) / (counts.array() + half_trusted_rows);
  double& sharpness = source.sharpness = 4;
  RowVec& biases = source.biases = RowVec::Zero(scores.cols());
  for (int step = 0; step < calibration_steps; ++step) {
    context.poll();
    Mat chances = (sharpness * scores).rowwise() + biases;
    take_softmax(chances);
    if (step % 2 == 1) {
      const RowVec found = (weights.transpose() * chances).array() + epsilon;
      biases = trust.array() * (biases.array() + (totals.array() / found.array()).log());
      continue;
    }
    const Vec means = chances.cwiseProduct(scores).rowwise().sum();
    const double slope = weights.dot(means - wanted.cwiseProduct(scores).rowwise().sum());
    const double curvature =
        weights.dot(chances.cwiseProduct((scores.colwise() - means).cwiseAbs2()).rowwise().sum());
    const double next =
        std::clamp(sharpness - slope / (curvature + epsilon), sharpness / 2, 2 * sharpness);
    sharpness = std::clamp(next, least_sharpness, most_sharpness);
  }
}

RowVec likeliest_shares(const Job& job, const Mat& logits, const Vec& weights,
                        const RowVec& before) {
  Mat likelihoods = logits;
  take_softmax(likelihoods);
  const double kept = job.tuning.kept_shares;
  const RowVec start = (1 - kept) * before.array() + kept / real(before.size());
  RowVec shares = start;
  for (Index step = 0; real(step) < job.tuning.likelihood_steps; ++step) {
    job.context.poll();
    const Vec factors = weights.cwiseQuotient(likelihoods * shares.transpose());
    shares = shares.cwiseProduct(factors.transpose() * likelihoods);
    shares = (1 - kept) * shares / shares.sum() + kept * start;
  }
  return shares;
}

double unexplained_shift(const Context& context, const Mat& class_means, const RowVec& mean) {
  Mat offsets = Mat::Zero(class_means.rows() + 1, mean.size());
  offsets.topRows(class_means.rows()) = class_means.rowwise() - mean;
  const Mat shares = nearest_shares(
      context, symmetric_product(context, offsets, offsets.transpose()), class_means.rows());
  return (shares * class_means - mean).squaredNorm();
}

double belief_in(const RowVec& estimate, const RowVec& before, double shift, double rows,
                 const Tuning& tuning) {
  // ½ √(classes / rows) bounds the expected total variation of a sample's shares.
  const double chance = std::sqrt(real(estimate.size()) / (rows + epsilon)) / 2;
  const RowVec growth = (estimate - before).cwiseMax(0);
  const double change = growth.sum();
  // A small shift of the common classes is enough to fake the growth of a rare one.
  const double share_of_grown = real(before.size()) * growth.dot(before) / (change + epsilon);
  const double doubt = chance + tuning.share_error +
                       tuning.error_per_shift * shift / std::clamp(share_of_grown, 0.01, 1.0);
  return tuning.least_belief * step_at(chance, change, 4) +
         (tuning.most_belief - tuning.least_belief) * step_at(doubt, change, 4);
}

double effective_classes(const RowVec& shares) {
  return std::exp(-(shares.array() * shares.array().max(epsilon).log()).sum());
}

double confidence_of(Mat logits, const Vec& weights) {
  take_softmax(logits);
  return weights.dot(logits.rowwise().maxCoeff());
}

double softening(const Context& context, const Mat& logits, const Vec& weights, double confidence) {
  // Below this the answers would rest on class_weight alone.
  constexpr double least_factor = 0.05;

  double low = least_factor, high = 1;
  double at_low = confidence_of(low * logits, weights), at_high = confidence_of(logits, weights);
  if (at_high <= confidence || at_low >= confidence) return at_high <= confidence ? high : low;
  for (int step = 0; step < halvings; ++step) {
    context.poll();
    const double middle = (low + high) / 2, found = confidence_of(middle * logits, weights);
    (found > confidence ? high : low) = middle;
    (found > confidence ? at_high : at_low) = found;
  }
  return low + (high - low) * (confidence - at_low) / (at_high - at_low + epsilon);
}

}  // namespace tcakit::prediction
