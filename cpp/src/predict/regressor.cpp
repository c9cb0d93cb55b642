#include <cmath>
#include <optional>
#include <utility>

#include "predict/alignment.h"
#include "predict/blend.h"
#include "predict/problem.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// For straight, smooth and rough functions. The last needs every component to follow its kinks.
constexpr ViewKernel straight{KernelType::linear, 1, true};
constexpr ViewKernel smooth{KernelType::rbf, 0.5, false};
constexpr ViewKernel rough{KernelType::exponential, 1, true};
// Spectra are predicted from directions with a billionth of their variance.
constexpr RidgeSettings best_ridge{0, 1e-9, 0};
// The weight of the shift's term, which then removes nearly all of it.
constexpr double shift_weight = 10;
// A shift is foreign if its squared Mahalanobis length is this many times a source row's.
constexpr double foreign_length = 4;
// That length counts directions down to this part of the variance, whatever the ridge.
constexpr double faintest_direction = 1e-4;
// Ignoring a shift must cost the source less than this part of the responses' variance.
constexpr double most_cost = 0.025;

// A target may differ because its rows really do, and then the source's function still holds. Its
// shift is taken for a fault of measurement only if no source row varies that way, and if the
// source can be predicted without that direction. Gives 1 for such a target, and 0 for another.
Vec foreign_shifts(const Context& context, const Ridge& linear, const GroupMeans& means) {
  const auto variances = linear.variances().array();
  const Vec metric = (variances + std::min(linear.ridge(), faintest_direction)).inverse();
  const double row_length = linear.variances().dot(metric);
  const Mat shifts = means.shifts(means.nearest_shares());
  const Mat free = linear.solve(context);
  Vec foreign(shifts.rows());
  for (Index t = 0; t < shifts.rows(); ++t) {
    const Mat change = linear.solve(context, std::sqrt(shift_weight) * shifts.row(t)) - free;
    const double cost = linear.variances().dot(change.rowwise().squaredNorm()) / real(free.cols());
    const double length = shifts.row(t).cwiseAbs2().dot(metric.transpose());
    foreign(t) = length > foreign_length * row_length && cost < most_cost ? 1 : 0;
  }
  return foreign;
}

// The rescaling that all views share, which targets' shifts they must ignore, and the shares of
// the groups from which those shifts are measured.
struct Correction {
  Rescaling rescaling;
  Vec foreign;
  Mat shares;
};

Correction correction_for(const Problem& problem, const Rescaling& common) {
  const Context& context = problem.context();
  const Examples& examples = problem.examples();
  if (examples.n_targets == 0) return {common, {}, {}};
  const Ridge linear = problem.fit(common, straight, LossWeights(examples, 0), best_ridge);
  const GroupMeans means(context, linear);
  const Vec foreign = foreign_shifts(context, linear, means);
  const Mat& estimate = means.nearest_shares();
  const Mat shares =
      believed_shares(estimate, examples, belief_in(estimate, examples, means.unexplained()));
  if (foreign.sum() == 0 || problem.columns().mostly_zero) return {common, foreign, shares};
  Rescaling centred =
      Alignment(examples, problem.columns(), common).rescaling(shares, Alignment::Match::means);
  for (Index t = 0; t < foreign.size(); ++t) {
    if (foreign(t) == 0) as_eigen(centred.centres).row(t) = as_eigen(common.centres);
  }
  return {std::move(centred), foreign, shares};
}

Candidate corrected(const Context& context, const Ridge& ridge, const Correction& correction) {
  if (correction.foreign.sum() == 0) return {context, ridge, {}};
  const Mat shifts = GroupMeans(context, ridge).shifts(correction.shares);
  return {context, ridge, std::sqrt(shift_weight) * correction.foreign.asDiagonal() * shifts};
}

}  // namespace

Model regress(Problem& problem) {
  const Context& context = problem.context();
  const Examples& examples = problem.examples();
  const LossWeights source_only(examples, 0);
  std::optional<Ridge> ridge = problem.first_fit(smooth, best_ridge);
  const Correction correction = correction_for(problem, ridge->view().rescaling());
  const bool is_moved = correction.rescaling.factors.rows > 1;
  const std::shared_ptr<const View> as_given = ridge->shared_view();
  if (is_moved) ridge = problem.fit(correction.rescaling, smooth, source_only, best_ridge);
  const LossWeights weights(examples, problem.target_boost(*ridge));
  const bool has_target_labels = weights.factors != source_only.factors;

  // Target labels may correct only the level of the source's function, or its shape too. They may
  // even show that the shift, far from being a fault, marks rows that follow another function.
  std::vector<Candidate> candidates;
  const auto add_candidates = [&](const Ridge& on_source) {
    candidates.push_back(corrected(context, on_source, correction));
    if (!has_target_labels) return;
    const Ridge on_all(context, on_source.shared_view(), weights, best_ridge);
    candidates.push_back(corrected(context, on_all, correction));
  };
  add_candidates(*ridge);
  ridge.reset();
  for (const ViewKernel& kernel : {straight, rough}) {
    add_candidates(problem.fit(correction.rescaling, kernel, source_only, best_ridge));
  }
  if (has_target_labels && correction.foreign.sum() > 0) {
    candidates.emplace_back(context, Ridge(context, as_given, weights, best_ridge), Mat());
  }

  Blend blend = best_blend(context, std::move(candidates), weights.sampled);
  const Description& given = problem.description();
  for (Scorer& scorer : blend.scorers) {
    scale_columns(as_eigen(scorer.mapping.weights), given.deviations);
  }
  scale_columns(blend.intercepts, given.deviations);
  return problem.finish(std::move(blend.scorers), blend.intercepts.rowwise() + given.means, {});
}

}  // namespace tcakit::prediction
