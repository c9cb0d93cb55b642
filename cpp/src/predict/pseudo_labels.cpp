#include "predict/pseudo_labels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "predict/neighbourhood.h"

namespace tcakit::prediction {
namespace {

// For each class, some of the sample's examples with their weights.
using Members = std::vector<std::vector<std::pair<Index, double>>>;

// For each class, the rows that it wins by the widest margins, up to `part` of their weight.
Members surest_rows(const Target& target, const Mat& logits, double part) {
  Members classes(logits.cols());
  for (Index i = 0; i < logits.rows(); ++i) {
    const bool known = i < target.responses.rows();
    RowVec row = known ? target.responses.row(i) : logits.row(i);
    Index winner = 0;
    const double best = row.maxCoeff(&winner);
    row(winner) = -HUGE_VAL;
    classes[winner].emplace_back(i, known ? HUGE_VAL : best - row.maxCoeff());
  }
  for (auto& members : classes) {
    std::stable_sort(members.begin(), members.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    double room = 0;
    for (auto& [i, value] : members) {
      value = target.weights(i);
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

// The source's classes weigh alike, so their means are the moment's columns times their number.
Mat class_means_in(const Sight& sight) {
  return real(length(sight.target().source.outputs)) * sight.source_moment().transpose();
}

// For each class that both have, the source's mean less that of its members, and their weight.
Mat class_shifts(const Sight& sight, const Members& classes, Vec& weights) {
  Mat shifts = class_means_in(sight);
  weights.setZero(shifts.rows());
  parallel_for(sight.target().job.context, shifts.rows(), [&](Index c, int) {
    if (sight.target().from_source.col(c).sum() == 0) return;
    for (const auto& [i, weight] : classes[c]) weights(c) += weight;
    for (const auto& [i, weight] : classes[c]) {
      if (weight > 0) shifts.row(c) -= weight / weights(c) * sight.features().row(i);
    }
  });
  return shifts;
}

// With no signal given, the scores keep their scale and give theirs.
template <class Shifts>
Vote count_votes(const Voters& voters, std::optional<double>& wanted, const Shifts& shifts_of) {
  const Target& target = voters[0].first->sight().target();
  Vote vote{{}, Mat::Zero(target.examples.count(), length(target.outputs))};
  double signal = epsilon;
  for (const auto& [ridge, weight] : voters) {
    const Sight& sight = ridge->sight();
    const Mat solution = ridge->solve(shifts_of(sight));
    signal += weight * std::max(ridge->signal(solution), 0.0);
    vote.weights.emplace_back(&sight, weight * solution);
    add_product(target.job.context, sight.features(), solution, vote.logits, weight);
  }
  wanted = wanted.value_or(signal);
  const double factor = target.source.sharpness * *wanted / signal;
  for (auto& [sight, weights] : vote.weights) weights *= factor;
  vote.logits = (factor * vote.logits).rowwise() + target.source.biases * target.from_source;
  return vote;
}

Mat no_shifts(const Sight& /*sight*/) { return {}; }

}  // namespace

Outlook::Outlook(const Target& target, const std::shared_ptr<const Frame>& frame)
    : target_(target),
      frame_(frame),
      block_(target.job.context, target.source.encoding, *frame, target.examples.rows) {
  for (const Learner& learner : target.source.learners) {
    sights_.emplace_back(target, learner, frame, block_);
  }
}

Mat Outlook::source_scores() const {
  Mat scores = target_.source.mean_response.replicate(target_.examples.count(), 1);
  for (const Sight& sight : sights_) {
    const Learner& learner = sight.learner();
    add_product(target_.job.context, sight.features().leftCols(learner.view.width()),
                learner.weights(), scores, learner.part);
  }
  return product(target_.job.context, scores, target_.from_source);
}

Glance Outlook::glance() const {
  return {frame_, block_,
          product(target_.job.context, source_scores(), target_.from_source.transpose())};
}

Mat Outlook::class_means() const {
  return product(target_.job.context, target_.from_source, class_means_in(sights_[0]));
}

RowVec Outlook::mean() const { return target_.weights.transpose() * sights_[0].features(); }

double Outlook::mismatch(const Mat& logits) const {
  Vec weights;
  const Mat shifts = class_shifts(sights_[0], surest_rows(target_, logits, 1), weights);
  return weights.dot(shifts.rowwise().squaredNorm()) + epsilon;
}

std::vector<Ridge> Outlook::plain_ridges(double labels_part) const {
  std::vector<Ridge> ridges;
  ridges.reserve(sights_.size());
  for (const Sight& sight : sights_) ridges.emplace_back(sight, labels_part);
  return ridges;
}

const std::vector<Ridge>& Outlook::smooth_ridges(double labels_part) {
  if (!smooth_.empty()) return smooth_;
  const Job& job = target_.job;
  if (target_.source.encoding.mostly_zero) {
    extended_ = sights_;
    for (Sight& sight : extended_) sight.extend(block_);
  }
  const SparseMatrix graph = graph_of(job.context, block_, job.tuning);
  for (const Sight& sight : extended_.empty() ? sights_ : extended_) {
    smooth_.emplace_back(sight, labels_part,
                         job.tuning.graph_weight * roughness(job.context, graph, sight.features()));
  }
  return smooth_;
}

Voters voters_of(const std::vector<Ridge>& ridges, double weight) {
  Voters voters;
  for (const Ridge& ridge : ridges)
    voters.emplace_back(&ridge, weight * ridge.sight().learner().part);
  return voters;
}

Vote plain_vote(const Voters& voters, double& signal) {
  std::optional<double> found;
  Vote vote = count_votes(voters, found, no_shifts);
  signal = found.value_or(0);
  return vote;
}

Vote adapted_vote(const Voters& voters, double signal, const RowVec& log_prior) {
  const Target& target = voters[0].first->sight().target();
  const Context& context = target.job.context;
  const Tuning& tuning = target.job.tuning;
  context.enter("pseudo-labels");
  std::optional<double> wanted = signal;
  Vote vote = count_votes(voters, wanted, no_shifts);
  for (Index round = 1; real(round) <= tuning.rounds; ++round) {
    const double part = real(round) / tuning.rounds;
    context.cover(part - 1 / tuning.rounds, part);
    context.poll();
    const Members classes = surest_rows(target, vote.logits.rowwise() + log_prior, part);
    vote = count_votes(voters, wanted, [&](const Sight& sight) {
      Vec weights;
      Mat shifts = class_shifts(sight, classes, weights);
      for (Index c = 0; c < shifts.rows(); ++c) {
        const double labels = weights(c) > 0 ? part * real(length(classes[c])) : 0;
        shifts.row(c) *= std::sqrt(tuning.class_terms / real(shifts.rows()) *
                                   step_at(tuning.half_trusted_labels, labels, 1));
      }
      return shifts;
    });
  }
  return vote;
}

}  // namespace tcakit::prediction
