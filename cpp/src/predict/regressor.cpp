// Adapting a regressor. All responses are z-scores. docs/predictors.md has the steps in words.

#include <deque>

#include "linalg/factor.h"
#include "linalg/multiply.h"
#include "predict/target.h"

namespace tcakit::prediction {
namespace {

// How the target is read, and what is added to its answers.
struct Correction {
  std::shared_ptr<const ColumnScaling> scaling;
  RowVec level;
  double fault = 0;  // the belief that the shift is a fault of measurement
  Index far_columns = 0;
  double kept = 0;  // the part that labels give to the rows as they are
};

// The linear learner's features of a step of 1 in each movable feature.
Mat linear_steps(const Target& target) {
  const Source& source = target.source;
  const KernelPca& pca = source.learners[0].pca;
  if (!pca.basis->has_landmarks()) return pca.axes(source.movable, all);
  const Context& context = target.task.context;
  const OwnedRows& landmarks = pca.basis->landmarks();
  if (!source.encoding.mostly_zero) {
    return product(context, Mat(as_eigen(landmarks.dense())(all, source.movable)).transpose(),
                   pca.axes);
  }
  const SparseMatrix columns = transposed(take_columns(context, landmarks.rows(), source.movable));
  Mat steps(columns.rows, pca.width());
  multiply(context, columns, pca.axes, steps);
  return steps;
}

// A relation between columns may be curved, and then a real move breaks it too. But the target's
// own rows then break it more, the further they have moved. This is the part of the break which
// that trend explains. The `shift` is in the linear learner's features, and the metric is their
// precision.
double bend(const Target& target, const RowVec& shift, const Vec& metric) {
  const Context& context = target.task.context;
  const Learner& linear = target.source.learners[0];
  Mat directions(shift.size(), 2);
  directions << shift.transpose().cwiseProduct(metric),
      shift.transpose().cwiseProduct(linear.variances);
  const OwnedRows block =
      encode(context, target.source.encoding, *target.as_given, target.examples.rows);
  Mat places = linear.pca.basis->mapping(product(context, linear.pca.axes, directions))
                   .apply(context, block.rows());
  places.rowwise() -= (target.weights.transpose() * places).eval();
  const Vec along = target.weights.cwiseProduct(places.col(1));
  const RowVec means = shift * directions;
  return along.dot(places.col(0)) / (along.dot(places.col(1)) + 1e-300) * means(1) / means(0);
}

// A target may differ because its rows really do, and then the source's function still holds. A
// shift is a fault of measurement only among columns that predict each other, as an instrument's
// do, and only if it breaks the relations between them. Any other column is judged by itself.
Correction correction_for(const Target& target) {
  const Source& source = target.source;
  const Context& context = target.task.context;
  Correction correction{target.as_given, RowVec::Zero(length(target.outputs))};
  if (source.movable.empty()) return correction;

  const Learner& linear = source.learners[0];
  const Mat steps = linear_steps(target);
  const Vec metric = (linear.variances.array() + tuning::faintest_direction).inverse();
  const RowVec variances = source.variances.array() + epsilon;
  const RowVec shifts = target.trust_in_faults.cwiseProduct(target.means - source.means);
  // With the precision matrix P, the other columns leave 1 / P_jj of a column's variance. A column
  // is redundant if that is under half. Where the columns outnumber the landmarks, all of them are
  // redundant.
  const RowVec precisions = (steps.cwiseAbs2() * metric).transpose();
  RowVec redundant = RowVec::Ones(shifts.size());
  const Shift shift = target.task.options.shift;
  if (!linear.pca.basis->has_landmarks() && shift != Shift::measurement) {
    redundant = (precisions.array() * variances.array() > 2).cast<double>();
  }
  const RowVec suspect = redundant.cwiseProduct(shifts);
  const RowVec seen = suspect * steps;
  double length = seen.cwiseAbs2().dot(metric.transpose());
  if (linear.pca.basis->has_landmarks() && !source.encoding.mostly_zero) {
    // What lies beyond the landmarks' span counts like their faint directions.
    const double whole = suspect.squaredNorm() * steps.colwise().squaredNorm().maxCoeff();
    const Index faint = std::min<Index>(linear.pca.axes.rows(), std::lround(source.count)) * 3 / 4;
    length += std::max(whole - seen.squaredNorm(), 0.0) *
              (faint < metric.size() ? metric(faint) : 1 / tuning::faintest_direction);
  }
  length /= linear.variances.dot(metric);
  const double size = suspect.cwiseAbs2().cwiseQuotient(variances).sum() / real(shifts.size());
  correction.fault = step_at(tuning::foreign_length, length, 8) *
                     step_at(tuning::foreign_length * size, length, 8);
  if (correction.fault >= tuning::least_part)
    correction.fault *= 1 - step_at(0.5, bend(target, seen, metric), 8);
  if (correction.fault < tuning::least_part) correction.fault = 0;
  if (shift != Shift::automatic) correction.fault = shift == Shift::measurement ? 1 : 0;

  const Mat slopes = product(context, steps, Mat(linear.weights() * target.from_source));
  const RowVec noise =
      RowVec::NullaryExpr(source.mean_response.size(),
                          [&](Index k) { return source.variance * source.errors_of(k)(0, 0); }) *
      target.from_source;
  RowVec moves = correction.fault * suspect, stretches = RowVec::Ones(shifts.size());
  const double floor = tuning::spread_floor * variances.cwiseSqrt().mean();
  for (Index k = 0; k < shifts.size(); ++k) {
    const double spread = std::sqrt(variances(k));
    const double ratio = std::log((spread + floor) / (target.spreads(k) + floor));
    stretches(k) = std::exp(correction.fault * redundant(k) * target.trust(k) * ratio *
                            step_at(std::log(2), std::abs(ratio), 4));
    // A kernel knows nothing far from its landmarks. So such a column is brought back, and its move
    // acts through its slope, as far as that is more than chance.
    const double left = shifts(k) - moves(k);
    const double far =
        step_at(tuning::sure_errors * spread, std::abs(left), 8) * (1 - redundant(k));
    if (far < tuning::least_part) continue;
    moves(k) += far * left;
    correction.far_columns += far > 0.5 ? 1 : 0;
    const RowVec kept = (1 - std::pow(tuning::sure_errors, 2) * precisions(k) / source.count *
                                 noise.array() / (slopes.row(k).array().square() + 1e-300))
                            .max(0.0);
    correction.level += far * left * slopes.row(k).cwiseProduct(kept);
  }
  correction.scaling = target.moved(moves, stretches);
  return correction;
}

// The residuals' mean, shrunk to 0 as far as chance explains it. Each residual loses the others'
// mean, so that it stays held out.
double take_level(const Vec& shares, double noise, Mat& residuals) {
  const double mean = shares.dot(residuals.col(0)), count = 1 / shares.squaredNorm();
  // The source's noise counts as one more residual, so that a single label has a variance too.
  const double variance =
      shares.dot((residuals.col(0).array() - mean).square().matrix()) + noise / count;
  const double kept = std::max(1 - variance / count / (mean * mean + epsilon), 0.0);
  for (Index k = 0; k < shares.size(); ++k) {
    residuals(k) -=
        kept * (shares(k) < 1 ? (mean - shares(k) * residuals(k)) / (1 - shares(k)) : mean);
  }
  return kept * mean;
}

// Labels may correct only the level of the source's function, or its shape too. They may even show
// that the shift was no fault. The mixture with the least leave-one-out error decides (Breiman's
// stacked regressions, 1996). The designs are the learners' in the corrected scaling, and then as
// given.
Head stacked(const Target& target, const std::deque<DesignMatrix>& designs, Index k,
             Correction& correction, double& part) {
  const Source& source = target.source;
  const Index learners = length(source.learners);
  Index output = 0;
  target.from_source.col(k).maxCoeff(&output);
  const Mat source_errors = source.variance * source.errors_of(output);
  std::vector<Mat> weights, residuals;
  std::vector<Index> of_design, of_learner;
  const auto add = [&](Index s, double labels_part, double known_level) {
    const Ridge ridge(designs[s], labels_part, {}, output);
    const Index v = s % learners;
    Mat& own = residuals.emplace_back(ridge.leave_one_out_residuals().col(k).array() - known_level);
    weights.emplace_back(ridge.solve().col(k)).bottomRows(1).array() +=
        known_level + take_level(target.label_weights, source_errors(v, v), own);
    of_design.push_back(s);
    of_learner.push_back(v);
  };
  Mat blended = Mat::Zero(target.responses.rows(), 1);
  for (Index v = 0; v < learners; ++v) {
    add(v, 0, correction.level(k));
    blended += source.learners[v].parts(output) * residuals.back();
  }
  part = target.labels_part(blended, output);
  for (Index s = 0; s < length(designs); ++s) add(s, part, 0);

  Vec parts = nearest_mixture(target.task.context,
                              part * residual_products(residuals, target.label_weights) +
                                  (1 - part) * source_errors(of_learner, of_learner));
  parts = (parts.array() < tuning::least_part).select(0, parts);
  parts /= parts.sum();
  correction.kept += parts.tail(length(designs) - learners).sum() / real(length(target.outputs));
  Head head{RowVec::Zero(1), {}};
  for (Index c = 0; c < parts.size(); ++c) {
    if (parts(c) > 0) head.add(designs[of_design[c]].head(parts(c) * weights[c]), {0});
  }
  return head;
}

Head with_labels(const Target& target, Correction& correction, double& mean_part) {
  const Rows labelled = target.examples.rows.slice(0, target.responses.rows());
  std::deque<DesignMatrix> designs;
  for (const auto& scaling : {correction.scaling, target.as_given}) {
    if (!designs.empty() && correction.fault == 0 && correction.far_columns == 0) break;
    const OwnedRows block = encode(target.task.context, target.source.encoding, *scaling, labelled);
    for (const Learner& learner : target.source.learners)
      designs.emplace_back(target, learner, scaling, block);
  }
  Head head{0 * correction.level, {}};
  for (Index k = 0; k < correction.level.size(); ++k) {
    double part = 0;
    head.add(stacked(target, designs, k, correction, part), {k});
    mean_part += part / real(correction.level.size());
  }
  return head;
}

Head without_labels(const Target& target, const Correction& correction) {
  Head head = source_head(target.task, target.source, correction.scaling);
  head.intercept = head.intercept * target.from_source + correction.level;
  for (Expansion& term : head.terms) {
    term.mapping.weights =
        to_matrix(product(target.task.context, as_eigen(term.mapping.weights), target.from_source));
  }
  return head;
}

}  // namespace

Adaptation adapt_regressor(const Target& target) {
  Correction correction = correction_for(target);
  double part = 0;
  Head head = target.responses.rows() > 0 ? with_labels(target, correction, part)
                                          : without_labels(target, correction);
  std::string reason =
      correction.fault < 0.5
          ? "Nothing shows a fault of measurement, so the source's function is kept."
          : "The shift breaks the relations between the source's columns, so it was removed as a "
            "fault of measurement.";
  if (target.task.options.shift != Shift::automatic) {
    reason =
        correction.fault > 0
            ? "The shift was declared one of measurement, so it was removed."
            : "The shift was declared one of the population, so the source's function is kept.";
  }
  if (correction.far_columns > 0) {
    reason += text(" Columns that lie far from the source's range, here ", correction.far_columns,
                   ", act through their slopes alone.");
  }
  if (part > 0)
    reason += text(" The target's labels have ", std::lround(100 * part), "% of the weight.");
  const Source& source = target.source;
  const OwnedRows block =
      encode(target.task.context, source.encoding, *correction.scaling, target.examples.rows);
  const DesignMatrix smooth(target, source.learners.at(1), correction.scaling, block);
  const double amount = correction.fault * (1 - correction.kept);
  return {{{"unadapted", 1 - amount}, {"standardised", amount}},
          {std::move(head)},
          {},
          amount,
          reason,
          target_detector(smooth, {{correction.scaling, block, {}}})};
}

}  // namespace tcakit::prediction
