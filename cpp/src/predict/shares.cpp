#include "predict/shares.h"

#include <cmath>

#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// Where the classes overlap, later steps only drift towards a single class.
constexpr int likelihood_steps = 30;
// This part of the shares is spread evenly, so that no class becomes impossible.
constexpr double even_part = 0.02;
// The total variation by which an unexplained shift of squared length 1 may move an estimate.
constexpr double change_per_shift = 3;

}  // namespace

GroupMeans::GroupMeans(const Context& context, const Ridge& ridge) {
  const Examples& examples = ridge.view().examples();
  const Index count = examples.group_shares.size();
  Mat sums = Mat::Zero(count + examples.n_targets, ridge.sample().cols());
  Vec totals = Vec::Zero(sums.rows());
  const auto add = [&](Index set, Index i) {
    sums.row(set) += examples.stands_for(i) * ridge.sample().row(i);
    totals(set) += examples.stands_for(i);
  };
  for (Index i = 0; i < examples.count(); ++i) {
    if (examples.groups[i] >= 0) add(examples.groups[i], i);
    if (examples.is_target(i)) add(count + examples.domains[i], i);
  }
  // A tiny cluster of real targets may have missed the sample. It then sits at the centre.
  for (Index set = 0; set < sums.rows(); ++set) {
    if (totals(set) > 0) sums.row(set) /= totals(set);
  }
  groups_ = sums.topRows(count);
  targets_ = sums.bottomRows(examples.n_targets);
  sums.rowwise() -= targets_.row(0);  // so that no large common part is left
  nearest_ =
      tcakit::nearest_shares(context, symmetric_product(context, sums, sums.transpose()), count);
}

Mat unchanged_shares(const Examples& examples) {
  return examples.group_shares.transpose().replicate(examples.n_targets, 1);
}

Vec target_weights(const Examples& examples) {
  Vec totals = Vec::Zero(examples.n_targets);
  for (const Index i : examples.target_rows) totals(examples.domains[i]) += examples.stands_for(i);
  return totals / totals.sum();
}

Mat likeliest_shares(const Context& context, const Examples& examples, const Mat& logits) {
  Mat likelihoods = logits(examples.target_rows, all);
  likelihoods.colwise() -= likelihoods.rowwise().maxCoeff().eval();
  likelihoods = likelihoods.array().exp();
  const double even = 1 / real(examples.width);
  Mat shares = Mat::Constant(examples.n_targets, examples.width, even);
  for (int step = 0; step < likelihood_steps; ++step) {
    context.poll();
    Mat counts = Mat::Zero(shares.rows(), shares.cols());
    for (Index k = 0; k < likelihoods.rows(); ++k) {
      const Index i = examples.target_rows[k];
      const Index target = examples.domains[i];
      const auto joint = likelihoods.row(k).cwiseProduct(shares.row(target));
      counts.row(target) += examples.stands_for(i) / joint.sum() * joint;
    }
    shares = counts.array().colwise() / counts.rowwise().sum().array();
    shares = (1 - even_part) * shares.array() + even_part * even;
  }
  return shares;
}

Vec belief_in(const Mat& estimate, const Examples& examples, const Vec& unexplained) {
  Vec rows = Vec::Zero(examples.n_targets);
  for (const Index i : examples.target_rows) rows(examples.domains[i]) += 1;
  const Vec change = (estimate - unchanged_shares(examples)).cwiseAbs().rowwise().sum() / 2;
  // ½ √(groups / rows) bounds the expected total variation of a sample's shares.
  const Vec doubt =
      change_per_shift * unexplained.array() + (real(estimate.cols()) / rows.array()).sqrt() / 2;
  return change.array().pow(4) / (change.array().pow(4) + doubt.array().pow(4));
}

Mat believed_shares(const Mat& estimate, const Examples& examples, const Vec& belief) {
  const Mat unchanged = unchanged_shares(examples);
  return unchanged + belief.asDiagonal() * (estimate - unchanged);
}

}  // namespace tcakit::prediction
