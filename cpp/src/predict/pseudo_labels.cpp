#include "predict/pseudo_labels.h"

#include "base/parallel.h"
#include "graph/neighbors.h"
#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// The normalised Laplacian 𝓛 = D^−½ (D − M) D^−½, where M is 1 between two rows if either is a
// neighbour of the other. It has no rows if there are too few for a graph.
SparseMatrix graph_of(const Context& context, const OwnedRows& block) {
  context.enter("graph");
  const Index count = block.rows().count();
  // A small sample has fewer neighbours, since they would span its classes.
  const auto k = static_cast<Index>(std::min(real(count) * tuning::rare_share, tuning::neighbors));
  if (k == 0) return {};
  Neighbors neighbors = neighbors_within(context, block.rows(), k);
  // An edge of length 0 has weight 1.
  std::fill(neighbors.squared_distances.begin(), neighbors.squared_distances.end(), 0.0);
  SparseMatrix laplacian = heat_laplacian(context, neighbors, 1.0);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index i = 0; i < count; ++i) {
      for (std::int64_t e = laplacian.offsets[i]; e < laplacian.offsets[i + 1]; ++e) {
        visit(i, laplacian.columns[e], laplacian.values[e]);
      }
    }
  };
  Vec degrees(count);
  for_each_entry([&](Index i, Index j, double value) {
    if (i == j) degrees(i) = value;
  });
  for_each_entry(
      [&](Index i, Index j, double& value) { value /= std::sqrt(degrees(i) * degrees(j)); });
  return laplacian;
}

// Fᵀ𝓛F / n for the centred features F of those rows.
Mat roughness(const Context& context, const SparseMatrix& graph, Mat features) {
  if (graph.rows == 0) return {};
  add_to_rows(context, column_sums(context, features) / -real(features.rows()), features);
  Mat differences(features.rows(), features.cols());
  multiply(context, graph, features, differences);
  return symmetric_product(context, features.transpose(), differences) / real(features.rows());
}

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

// For each class that both have, the source's mean less that of its members, and their weight.
Mat class_shifts(const DesignMatrix& design, const Members& classes, Vec& weights) {
  Mat shifts = design.class_means();
  weights.setZero(shifts.rows());
  parallel_for(design.target().task.context, shifts.rows(), [&](Index c, int) {
    if (design.target().from_source.col(c).sum() == 0) return;
    for (const auto& [i, weight] : classes[c]) weights(c) += weight;
    for (const auto& [i, weight] : classes[c]) {
      if (weight > 0) shifts.row(c) -= weight / weights(c) * design.features().row(i);
    }
  });
  return shifts;
}

// Ridges, each with how much it counts.
using Voters = std::vector<std::pair<const Ridge*, double>>;

void add_voters(const std::vector<Ridge>& ridges, double weight, Voters& voters) {
  for (const Ridge& ridge : ridges)
    voters.emplace_back(&ridge, weight * ridge.design().learner().parts(0));
}

// Penalties shrink the scores. They get back the size of the source's, for which it is calibrated.
Vote count_votes(const Voters& voters, const Members& classes = {}, double part = 1) {
  const Target& target = voters[0].first->design().target();
  const Index labelled = target.responses.rows();
  Mat scores = Mat::Zero(target.examples.count(), length(target.outputs));
  Mat learnt = scores.topRows(labelled);
  Vote vote;
  double signal = epsilon, wanted = 0;
  for (const auto& [ridge, weight] : voters) {
    const DesignMatrix& design = ridge->design();
    Vec weights;
    Mat shifts = classes.empty() ? Mat() : class_shifts(design, classes, weights);
    for (Index c = 0; c < shifts.rows(); ++c) {
      const double labels = weights(c) > 0 ? part * real(length(classes[c])) : 0;
      shifts.row(c) *= std::sqrt(tuning::class_terms / real(shifts.rows()) *
                                 step_at(tuning::fewest_rows, labels, 1));
    }
    const Mat solution = ridge->solve(shifts);
    signal += weight * std::max(ridge->signal(solution), 0.0);
    wanted += weight * design.learner().moment.cwiseProduct(design.learner().weights()).sum();
    vote.weights.emplace_back(&design, weight * solution);
    add_product(target.task.context, design.features(), solution, scores, weight);
    if (labelled > 0 && part == 1)
      learnt += weight * (ridge->leave_one_out_residuals() - ridge->residuals());
  }
  const double factor = target.source.sharpness * wanted / signal;
  for (auto& [design, weights] : vote.weights) weights *= factor;
  vote.logits = (factor * scores).rowwise() + target.source.biases * target.from_source;
  vote.held_out = vote.logits.topRows(labelled) - factor * learnt;
  return vote;
}

}  // namespace

Head Vote::head(const Target& target) const {
  Head sum{RowVec::Zero(logits.cols()), {}};
  if (!weights.empty()) sum.intercept = target.source.biases * target.from_source;
  for (const auto& [design, own] : weights) sum.add(design->head(own), positions(logits.cols()));
  sum.scale(RowVec::Constant(logits.cols(), factor));
  return sum;
}

ScaledTarget::ScaledTarget(const Target& target,
                           const std::shared_ptr<const ColumnScaling>& scaling)
    : target_(target),
      block_(encode(target.task.context, target.source.encoding, *scaling, target.examples.rows)),
      scores_(target.source.mean_response.replicate(target.examples.count(), 1)) {
  for (const Learner& learner : target.source.learners) {
    const DesignMatrix& design = designs_.emplace_back(target, learner, scaling, block_);
    add_product(target.task.context, design.features().leftCols(learner.pca.width()),
                learner.weights(), scores_, learner.parts(0));
  }
  labels_part_ = target.labels_part(target.responses -
                                    scores_.topRows(target.responses.rows()) * target.from_source);
}

Vote ScaledTarget::source_vote() const {
  const Source& source = target_.source;
  // A class that the source lacks has no share either.
  const Mat logits = ((source.sharpness * scores_).rowwise() + source.biases) * target_.from_source;
  Vote vote{{}, logits, logits.topRows(target_.responses.rows())};
  for (const DesignMatrix& design : designs_) {
    Mat weights = design.learner().weights();
    append_rows(weights, source.mean_response);
    vote.weights.emplace_back(
        &design, source.sharpness * design.learner().parts(0) * weights * target_.from_source);
  }
  return vote;
}

Vote ScaledTarget::plain_vote() const {
  if (labels_part_ == 0) return source_vote();
  std::vector<Ridge> ridges;
  ridges.reserve(designs_.size());
  for (const DesignMatrix& design : designs_) ridges.emplace_back(design, labels_part_);
  Voters voters;
  add_voters(ridges, 1, voters);
  return count_votes(voters);
}

double ScaledTarget::mismatch(const Mat& logits) const {
  Vec weights;
  const Mat shifts = class_shifts(designs_[0], surest_rows(target_, logits, 1), weights);
  return weights.dot(shifts.rowwise().squaredNorm()) + epsilon;
}

const std::vector<Ridge>& ScaledTarget::smooth_ridges() {
  if (!smooth_.empty()) return smooth_;
  const Task& task = target_.task;
  if (target_.source.encoding.mostly_zero) {
    extended_ = designs_;
    for (DesignMatrix& design : extended_) design.extend(block_);
  }
  const SparseMatrix graph = graph_of(task.context, block_);
  for (const DesignMatrix& design : extended_.empty() ? designs_ : extended_)
    smooth_.emplace_back(design, labels_part_, roughness(task.context, graph, design.features()));
  return smooth_;
}

Vote self_trained(const std::vector<std::pair<ScaledTarget*, double>>& targets,
                  const RowVec& log_prior) {
  Voters voters;
  for (const auto& [scaled, weight] : targets) add_voters(scaled->smooth_ridges(), weight, voters);
  const Target& target = voters[0].first->design().target();
  const Context& context = target.task.context;
  const double rounds = tuning::rounds;
  context.enter("pseudo-labels");
  Vote vote = count_votes(voters, {}, rounds < 1 ? 1 : 0);
  for (Index round = 1; real(round) <= rounds; ++round) {
    const double part = real(round) / rounds;
    context.cover(part - 1 / rounds, part);
    context.poll();
    vote = count_votes(voters, surest_rows(target, vote.logits.rowwise() + log_prior, part), part);
  }
  return vote;
}

}  // namespace tcakit::prediction
