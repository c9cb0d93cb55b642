// Adapting a regressor. All responses are z-scores. docs/predictors.md has the steps in words.

#include <cmath>
#include <deque>
#include <numeric>

#include "base/columns.h"
#include "linalg/multiply.h"
#include "linalg/simplex.h"
#include "predict/novelty.h"

namespace tcakit::prediction {
namespace {

// How the target is read, and what is added to its answers.
struct Correction {
  std::shared_ptr<const Frame> frame;
  RowVec level;
  double fault = 0;  // the belief that the shift is a fault of measurement
  Index far_columns = 0;
};

// The linear learner's features of a step of 1 in each movable feature.
Mat linear_steps(const Target& target) {
  const Source& source = target.source;
  const View& view = source.learners[0].view;
  if (!view.basis->has_landmarks()) return view.axes(source.movable, all);
  const Context& context = target.job.context;
  const Block& landmarks = view.basis->landmarks();
  if (!source.encoding.mostly_zero) {
    return product(context, Mat(as_eigen(landmarks.dense())(all, source.movable)).transpose(),
                   view.axes);
  }
  const SparseMatrix columns = transposed(take_columns(context, landmarks.rows(), source.movable));
  Mat steps(columns.rows, view.width());
  multiply(context, columns, view.axes, steps);
  return steps;
}

// A target may differ because its rows really do, and then the source's function still holds. A
// shift is a fault of measurement only among columns that predict each other, as an instrument's
// do, and only if it breaks the relations between them. Any other column is judged by itself.
Correction correction_for(const Target& target) {
  const Source& source = target.source;
  const Tuning& tuning = target.job.tuning;
  const Context& context = target.job.context;
  Correction correction{target.as_given, RowVec::Zero(length(target.outputs))};
  if (source.movable.empty()) return correction;

  const Learner& linear = source.learners[0];
  const Mat steps = linear_steps(target);
  const Vec metric = (linear.variances.array() + tuning.faintest_direction).inverse();
  const RowVec variances = source.variances.array() + epsilon;
  const RowVec shifts = target.trust_in_faults.cwiseProduct(target.means - source.means);
  // With the precision matrix P, the other columns leave 1 / P_jj of a column's variance. Where the
  // columns outnumber the landmarks, all of them are redundant.
  const RowVec precisions = (steps.cwiseAbs2() * metric).transpose();
  RowVec redundant = RowVec::Ones(shifts.size());
  if (!linear.view.basis->has_landmarks()) {
    redundant =
        (precisions.array() * variances.array() * (1 - tuning.redundant) > 1).cast<double>();
  }
  const RowVec suspect = redundant.cwiseProduct(shifts);
  const RowVec seen = suspect * steps;
  double length = seen.cwiseAbs2().dot(metric.transpose());
  if (linear.view.basis->has_landmarks() && !source.encoding.mostly_zero) {
    // What lies beyond the landmarks' span counts like their faint directions.
    const double whole = suspect.squaredNorm() * steps.colwise().squaredNorm().maxCoeff();
    const Index faint = linear.view.axes.rows() * 3 / 4;
    length += std::max(whole - seen.squaredNorm(), 0.0) *
              (faint < metric.size() ? metric(faint) : 1 / tuning.faintest_direction);
  }
  length /= linear.variances.dot(metric);
  const double size = suspect.cwiseAbs2().cwiseQuotient(variances).sum() / real(shifts.size());
  correction.fault = step_at(tuning.foreign_length, length, 8) *
                     step_at(tuning.foreign_direction * size, length, 8);
  if (correction.fault < tuning.least_part) correction.fault = 0;

  const Mat slopes = product(context, steps, Mat(linear.weights() * target.from_source));
  RowVec moves = correction.fault * suspect, stretches = RowVec::Ones(shifts.size());
  const double floor = tuning.spread_floor * variances.cwiseSqrt().mean();
  for (Index k = 0; k < shifts.size(); ++k) {
    const double spread = std::sqrt(variances(k));
    const double ratio = std::log((spread + floor) / (target.spreads(k) + floor));
    stretches(k) = std::exp(correction.fault * redundant(k) * target.trust(k) * ratio *
                            step_at(std::log(tuning.foreign_stretch), std::abs(ratio), 4));
    // A kernel knows nothing far from its landmarks. So such a column is brought back, and its move
    // acts through its slope, as far as that is more than chance.
    const double left = shifts(k) - moves(k);
    const double far = step_at(tuning.far_move * spread, std::abs(left), 8) * (1 - redundant(k));
    if (far < tuning.least_part) continue;
    moves(k) += far * left;
    correction.far_columns += far > 0.5 ? 1 : 0;
    const double variance = source.variance * source.errors(0, 0) * precisions(k) / source.count;
    const RowVec kept =
        (1 - std::pow(tuning.sure_slope, 2) * variance / (slopes.row(k).array().square() + 1e-300))
            .max(0.0);
    correction.level += far * left * slopes.row(k).cwiseProduct(kept);
  }
  correction.frame = target.moved(moves, stretches);
  return correction;
}

// One answer for the target, with its held-out residuals on the target's labels.
struct Candidate {
  Head head;
  Mat residuals;
  Index learner;
};

// Adds the residuals' mean to the answer, shrunk to 0 as far as chance explains it. Each residual
// loses the others' mean, so that it stays held out.
void take_level(const Target& target, Candidate& candidate) {
  const Vec& shares = target.label_weights;
  const Mat own = candidate.residuals;
  const RowVec mean = shares.transpose() * own;
  // The source's noise counts as one more residual, so that a single label has a variance too.
  const double count = 1 / shares.squaredNorm();
  const double noise =
      target.source.variance * target.source.errors(candidate.learner, candidate.learner);
  const RowVec variance =
      (shares.transpose() * (own.rowwise() - mean).cwiseAbs2()).array() + noise / count;
  const RowVec kept = (1 - variance.array() / count / (mean.array().square() + epsilon)).max(0.0);
  for (Index k = 0; k < own.rows(); ++k) {
    const RowVec others =
        shares(k) < 1 ? RowVec((mean - shares(k) * own.row(k)) / (1 - shares(k))) : mean;
    candidate.residuals.row(k) -= kept.cwiseProduct(others);
  }
  candidate.head.intercept += kept.cwiseProduct(mean);
}

// Labels may correct only the level of the source's function, or its shape too. They may even show
// that the shift was no fault. The mixture with the least held-out error decides (Breiman's stacked
// regressions, 1996).
Head with_labels(const Target& target, const Correction& correction, double& part) {
  const Source& source = target.source;
  const Job& job = target.job;
  const Rows labelled = target.examples.rows.slice(0, target.responses.rows());
  const Index learners = length(source.learners);
  std::deque<Sight> sights;
  std::vector<Candidate> candidates;
  const auto add = [&](const Sight& sight, Index learner, double labels_part, const RowVec& level) {
    const Ridge ridge(sight, labels_part);
    Candidate& candidate = candidates.emplace_back(Candidate{
        sight.head(ridge.solve()), ridge.held_out_residuals().rowwise() - level, learner});
    candidate.head.intercept += level;
    take_level(target, candidate);
  };
  const Block block(job.context, source.encoding, *correction.frame, labelled);
  Mat blended = Mat::Zero(target.responses.rows(), target.responses.cols());
  for (Index v = 0; v < learners; ++v) {
    add(sights.emplace_back(target, source.learners[v], correction.frame, block), v, 0,
        correction.level);
    blended += source.learners[v].part * candidates.back().residuals;
  }
  part = target.labels_part(blended);
  const RowVec no_level = 0 * correction.level;
  for (Index v = 0; v < learners; ++v) add(sights[v], v, part, no_level);
  if (correction.fault > 0 || correction.far_columns > 0) {
    const Block given(job.context, source.encoding, *target.as_given, labelled);
    for (Index v = 0; v < learners; ++v) {
      add(sights.emplace_back(target, source.learners[v], target.as_given, given), v, part,
          no_level);
    }
  }

  std::vector<Mat> residuals;
  std::vector<Index> of_learner, columns(target.outputs.size());
  std::iota(columns.begin(), columns.end(), 0);
  for (const Candidate& candidate : candidates) {
    residuals.push_back(candidate.residuals);
    of_learner.push_back(candidate.learner);
  }
  const Mat errors =
      part * residual_products(residuals, target.label_weights) / real(length(columns)) +
      (1 - part) * source.variance * source.errors(of_learner, of_learner);
  Vec parts = nearest_mixture(job.context, errors);
  parts = (parts.array() < job.tuning.least_part).select(0, parts);
  Head head{no_level, {}};
  for (Index c = 0; c < parts.size(); ++c) {
    if (parts(c) == 0) continue;
    candidates[c].head.scale(RowVec::Constant(length(columns), parts(c) / parts.sum()));
    head.add(candidates[c].head, columns);
  }
  return head;
}

Head without_labels(const Target& target, const Correction& correction) {
  Head head = source_head(target.job, target.source, correction.frame);
  head.intercept = head.intercept * target.from_source + correction.level;
  for (Term& term : head.terms) {
    term.mapping.weights =
        to_matrix(product(target.job.context, as_eigen(term.mapping.weights), target.from_source));
  }
  return head;
}

}  // namespace

Adapted adapt_regressor(const Target& target) {
  const Correction correction = correction_for(target);
  double part = 0;
  Head head = target.responses.rows() > 0 ? with_labels(target, correction, part)
                                          : without_labels(target, correction);
  std::string reason =
      correction.fault < 0.5
          ? "Nothing shows a fault of measurement, so the source's function is kept."
          : "The shift breaks the relations between the source's columns, so it was removed as a "
            "fault of measurement.";
  if (correction.far_columns > 0) {
    reason += text(" Columns that lie far from the source's range, here ", correction.far_columns,
                   ", act through their slopes alone.");
  }
  if (part > 0)
    reason += text(" The target's labels have ", std::lround(100 * part), "% of the weight.");
  const Source& source = target.source;
  const Block block(target.job.context, source.encoding, *correction.frame, target.examples.rows);
  const Sight smooth(target, source.learners.at(1), correction.frame, block);
  return {std::move(head),
          {},
          correction.fault,
          reason,
          target_watch(smooth, {{correction.frame, block, {}}})};
}

}  // namespace tcakit::prediction
