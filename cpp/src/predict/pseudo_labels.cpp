#include "predict/pseudo_labels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// Round r trusts the surest r / rounds of each class (Wang and Breckon, AAAI 2020).
constexpr int rounds = 8;
// The weight of all class terms together. Anything from 3 up removes nearly all of their shift.
constexpr double class_terms_weight = 10;
// A class with this many pseudo-labels gets half of its term's weight.
constexpr double half_trusted_labels = 3;
// Bounds on the calibration, for scores that are useless and for scores that are perfect.
constexpr double least_signal = 1e-3, least_noise = 1e-4;

// A row's held-out scores are taken to be `signal` times its centred class indicator, plus Gaussian
// noise of variance `noise`. Its logits are then its scores times signal / noise.
struct Calibration {
  double signal, noise;
};

Calibration calibrate(const Mat& held_out, const Mat& indicators, const Vec& weights) {
  const double signal = weights.dot(held_out.cwiseProduct(indicators).rowwise().sum()) /
                        weights.dot(indicators.rowwise().squaredNorm());
  const double noise = weights.dot((held_out - signal * indicators).rowwise().squaredNorm()) /
                       real(indicators.cols() - 1);
  return {std::max(signal, least_signal), std::max(noise, least_noise)};
}

// Some of the sample's examples, with their weights.
using Members = std::vector<std::pair<Index, double>>;

struct Classes {
  std::vector<Members> source, target;
};

template <class Shifts>
Vote count_votes(const Context& context, const std::vector<Voter>& voters,
                 const LossWeights& weights, const Shifts& shifts_of) {
  const Mat& indicators = voters[0].ridge->centred_responses();
  double total = 0;
  for (const Voter& voter : voters) total += voter.weight;
  Vote vote{{}, Mat::Zero(voters[0].ridge->sample().rows(), indicators.cols()), indicators, 0};
  for (const auto& [ridge, weight] : voters) {
    const Mat solution = ridge->solve(context, shifts_of(*ridge));
    const Mat scores = ridge->scores(context, solution);
    vote.weights.emplace_back(weight / total * solution);
    vote.logits += weight / total * scores;
    vote.held_out -= weight / total * ridge->held_out_residuals(scores);
  }
  const auto [signal, noise] = calibrate(vote.held_out, indicators, weights.sampled);
  const double factor = signal / noise;
  vote.noise = noise;
  for (Mat& solution : vote.weights) solution *= factor;
  vote.logits *= factor;
  vote.held_out *= factor;
  return vote;
}

// For each class, the target rows that it wins by the widest margins, up to `part` of their weight.
std::vector<Members> surest_targets(const Examples& examples, const Mat& logits,
                                    const Mat& log_shares, double part) {
  std::vector<Members> classes(examples.width);
  for (const Index i : examples.target_rows) {
    RowVec row = logits.row(i) + log_shares.row(examples.domains[i]);
    Index winner = 0;
    const double best = row.maxCoeff(&winner);
    row(winner) = -HUGE_VAL;
    const bool known = examples.labels[i] >= 0;
    classes[known ? examples.labels[i] : winner].emplace_back(
        i, known ? HUGE_VAL : best - row.maxCoeff());
  }
  for (Members& members : classes) {
    std::stable_sort(members.begin(), members.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    double room = 0;
    for (auto& [i, value] : members) {
      value = examples.stands_for(i);
      room += part * value;
    }
    // The last row counts in part, so that rounding cannot decide whether it does.
    for (auto& member : members) {
      member.second = std::clamp(room, 0.0, member.second);
      room -= member.second;
    }
  }
  return classes;
}

// For each class, the reference rows that it wins when they are held out, weighted to the targets'
// shares. These hold the same mistakes as the pseudo-labels do, so if only the shares have changed,
// the two means agree however much the classes overlap.
std::vector<Members> like_sources(const Examples& examples, const Mat& held_out,
                                  const RowVec& shares) {
  std::vector<Members> classes(examples.width);
  const RowVec log_shares = shares.array().log();
  for (Index i = 0; i < held_out.rows(); ++i) {
    const Index group = examples.groups[i];
    if (group < 0) continue;
    Index winner = 0;
    (held_out.row(i) + log_shares).maxCoeff(&winner);
    classes[winner].emplace_back(
        i, examples.stands_for(i) * shares(group) / examples.group_shares(group));
  }
  return classes;
}

RowVec mean_of(const Members& members, const Mat& features) {
  RowVec sum = RowVec::Zero(features.cols());
  double total = 0;
  for (const auto& [i, weight] : members) {
    sum += weight * features.row(i);
    total += weight;
  }
  return sum / total;
}

// A row of E for each class.
Mat class_shifts(const Classes& classes, double part, const Mat& features) {
  const Index count = length(classes.source);
  Mat shifts = Mat::Zero(count, features.cols());
  for (Index c = 0; c < count; ++c) {
    if (classes.source[c].empty() || classes.target[c].empty()) continue;
    const double labels = part * real(length(classes.target[c]));
    const double weight =
        class_terms_weight / real(count) * labels / (labels + half_trusted_labels);
    shifts.row(c) = std::sqrt(weight) *
                    (mean_of(classes.source[c], features) - mean_of(classes.target[c], features));
  }
  return shifts;
}

}  // namespace

Vote plain_vote(const Context& context, const std::vector<Voter>& voters,
                const LossWeights& weights) {
  return count_votes(context, voters, weights, [](const Ridge&) { return Mat(); });
}

Vote adapted_vote(const Context& context, const std::vector<Voter>& voters,
                  const LossWeights& weights, const Mat& shares) {
  context.enter("pseudo-labels");
  const Examples& examples = voters[0].ridge->view().examples();
  const Mat log_shares = shares.array().log();
  const RowVec pooled = target_weights(examples).transpose() * shares;
  Vote vote = plain_vote(context, voters, weights);
  for (int round = 1; round <= rounds; ++round) {
    const double part = real(round) / rounds;
    context.cover(part - 1.0 / rounds, part);
    context.poll();
    const Classes classes{like_sources(examples, vote.held_out, pooled),
                          surest_targets(examples, vote.logits, log_shares, part)};
    vote = count_votes(context, voters, weights, [&](const Ridge& ridge) {
      return class_shifts(classes, part, ridge.sample());
    });
  }
  return vote;
}

}  // namespace tcakit::prediction
