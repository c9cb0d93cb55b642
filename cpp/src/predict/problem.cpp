#include "predict/problem.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "base/input.h"
#include "model/state.h"
#include "predict/memory.h"

namespace tcakit::prediction {
namespace {

// Common units must cut the held-out error by this part of itself, or of what they explain if that
// is less. Otherwise the caller's scales stay, since they may be meant.
constexpr double clear_gain = 0.1;
// If the target's labels are missed by twice the source's squared error, then this many of them
// weigh half as much as the whole source.
constexpr double half_weight_labels = 100;

PredictorInfo checked_info(const Dataset& data, const PredictorOptions& options, bool classifies) {
  check_predictor_options(options);
  require(classifies ? data.targets.rows == 0 : data.classes.empty(),
          classifies ? "a classifier takes classes, not real targets"
                     : "a regressor takes real targets, not classes");
  require(classifies || options.class_weights.empty(), "a regressor takes no class_weights");
  require(data.landmarks.rows == 0 && data.graph.rows == 0 && data.covariates.rows == 0 &&
              !data.pseudo_labeler,
          "a predictor takes no landmarks, graph, covariates or pseudo_labeler");
  check_feature_names(data.feature_names, data.X.cols);
  std::set<std::int32_t> domains(data.domains.begin(), data.domains.end());
  if (domains.empty()) domains.insert(0);
  const std::size_t names = data.domain_names.names.size();
  require(names == 0 || names == domains.size(), "domain_names has ", names,
          " entries, but there are ", domains.size(), " domains");
  return {classifies, options, false, {domains.begin(), domains.end()}, data.domain_names};
}

// Without names, the classes go by the numbers that they were given.
ClassNames class_names_of(TrainingSet& set) {
  if (set.labels().real() || !set.data().class_names.names.empty()) return set.data().class_names;
  ClassNames numbers{std::vector<std::string>(set.labels().width), ClassNames::Kind::integer};
  for (Index i = 0; i < set.rows().count(); ++i) {
    const std::int32_t code = set.labels().codes[i];
    if (code < 0 || !numbers.names[code].empty()) continue;
    numbers.names[code] = text(set.data().classes[set.kept().empty() ? i : set.kept()[i]]);
  }
  return numbers;
}

}  // namespace

Problem::Problem(const Context& context, const Dataset& data, const PredictorOptions& options,
                 bool classifies)
    : context_(context),
      info_(checked_info(data, options, classifies)),
      set_(context, data),
      budget_(options.max_memory),
      examples_(examples_within_budget()),
      survey_(context, examples_) {
  budget_.check(fit_bytes(context, set_, examples_, survey_), "lower n_landmarks");
}

Examples Problem::examples_within_budget() {
  context_.enter("rows");
  const Index weights = length(options().class_weights);
  const Index classes = set_.labels().width;
  require(weights == 0 || weights == classes, "class_weights has ", weights,
          " entries, but the labelled rows have ", classes, " classes");
  check_matrix(context_, set_.data().X, "X");
  const Index landmarks = std::min(options().n_landmarks, set_.rows().count());
  // What the fit needs is known once the rows are surveyed. If even that cannot be afforded, the
  // refusal names a budget that is sure to do.
  if (reading_bytes(set_) > budget_.bytes()) {
    budget_.check(fit_bytes(context_, set_, landmarks), "fit on fewer rows");
  }
  return {context_, set_, landmarks, options().seed};
}

Ridge Problem::fit(Rescaling rescaling, const ViewKernel& kernel, const LossWeights& weights,
                   const RidgeSettings& settings) const {
  auto view =
      std::make_shared<const View>(context_, examples_, columns(), std::move(rescaling), kernel);
  return {context_, std::move(view), weights, settings};
}

Ridge Problem::first_fit(const ViewKernel& kernel, const RidgeSettings& settings) {
  const LossWeights weights(examples_, 0);
  info_.scaled_columns = options().scale_columns.value_or(false);
  Ridge first = fit(info_.scaled_columns ? survey_.in_common_units() : survey_.as_given(), kernel,
                    weights, settings);
  if (options().scale_columns || !survey_.units_differ()) return first;
  Ridge scaled = fit(survey_.in_common_units(), kernel, weights, settings);
  const double margin = clear_gain * std::clamp(1 - scaled.error(), 0.0, first.error());
  info_.scaled_columns = scaled.error() < first.error() - margin;
  return info_.scaled_columns ? std::move(scaled) : std::move(first);
}

// Labels that the source predicts as well as its own rows add nothing new, and count like those.
// The more they are missed by, the nearer their total weight comes to the source's.
double Problem::target_boost(const Ridge& reference_fit) const {
  const Mat scores = reference_fit.scores(context_, reference_fit.solve(context_));
  const Vec errors = reference_fit.held_out_residuals(scores).rowwise().squaredNorm();
  struct Side {
    double count = 0, weight = 0, error = 0;
  } source, target;
  for (Index i = 0; i < errors.size(); ++i) {
    Side& side = examples_.groups[i] >= 0 ? source : target;
    side.count += 1;
    side.weight += examples_.stands_for(i);
    side.error += examples_.stands_for(i) * errors(i);
  }
  if (target.count == 0) return 1;
  const double noise = source.error / source.weight;
  const double excess = target.error / target.weight - noise;
  if (excess <= 0) return 1;
  const double part = target.count / (target.count + half_weight_labels * noise / excess);
  return std::max(1.0, part * source.weight / target.weight);
}

Model Problem::finish(std::vector<Scorer> scorers, const Mat& intercepts, const Mat& shares) {
  require(intercepts.allFinite(), "the predictor overflows; scale y down");
  auto state = std::make_shared<Model::State>();
  state->mapping.n_features = set_.data().X.cols;
  state->feature_names = set_.data().feature_names;
  state->class_names = class_names_of(set_);
  state->class_shares = to_matrix(shares);
  state->predictor = std::make_shared<const Predictor>(
      Predictor{info_, columns(), std::move(scorers), to_matrix(intercepts)});
  state->report.route = "nystrom";
  state->report.isa = context_.simd().name;
  state->report.threads = context_.threads();
  context_.hand_over(state->report);
  return Model(std::move(state));
}

}  // namespace tcakit::prediction
