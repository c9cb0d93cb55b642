#include "predict/problem.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "model/driver.h"
#include "predict/memory.h"

namespace tcakit::prediction {
namespace {

// Common units must cut the held-out error by this part of itself, or of what they explain if that
// is less. Otherwise the caller's scales stay, since they may be meant.
constexpr double clear_gain = 0.1;
// If the target's labels are missed by twice the source's squared error, then this many of them
// weigh half as much as the whole source.
constexpr double half_weight_labels = 100;

Description checked(Description description, const Shape& shape) {
  const Index weights = length(description.info.options.class_weights);
  require(weights == 0 || weights == shape.width, "class_weights has ", weights,
          " entries, but the labelled rows have ", shape.width, " classes");
  check_feature_names(description.feature_names, shape.n_features);
  return description;
}

}  // namespace

PredictorInfo checked_info(const PredictorOptions& options, bool classifies,
                           std::vector<std::int32_t> domains, const ClassNames& domain_names) {
  check_predictor_options(options);
  require(classifies || options.class_weights.empty(), "a regressor takes no class_weights");
  const std::size_t names = domain_names.names.size();
  require(names == 0 || names == domains.size(), "domain_names has ", names,
          " entries, but there are ", domains.size(), " domains");
  return {classifies, options, false, std::move(domains), domain_names};
}

Problem::Problem(const Context& context, Description description, Population population,
                 const Budget& budget, double held_bytes)
    : context_(context),
      description_(checked(std::move(description), population.shape())),
      population_(std::move(population)),
      examples_(context, population_, options().n_landmarks, options().seed),
      survey_(examples_) {
  budget.check(
      held_bytes + population_.fetched_bytes() + solving_bytes(context, examples_, survey_),
      "lower n_landmarks");
  if (examples_.n_domains == 1) {
    warn_of_one_domain(context);
  } else if (examples_.n_targets == 0) {
    context.warn(Warning::Kind::data,
                 "no domain is a target, so nothing is adapted: give the target a negative number");
  }
}

Ridge Problem::fit(Rescaling rescaling, const ViewKernel& kernel, const LossWeights& weights,
                   const RidgeSettings& settings) const {
  const auto view =
      std::make_shared<const View>(context_, examples_, columns(), std::move(rescaling), kernel);
  return {context_, view, weights, settings};
}

Ridge Problem::first_fit(const ViewKernel& kernel, const RidgeSettings& settings) {
  const LossWeights weights(examples_, 0);
  bool& scaled_columns = description_.info.scaled_columns;
  scaled_columns = options().scale_columns.value_or(false);
  Ridge first = fit(scaled_columns ? survey_.in_common_units() : survey_.as_given(), kernel,
                    weights, settings);
  if (options().scale_columns || !survey_.units_differ()) return first;
  Ridge scaled = fit(survey_.in_common_units(), kernel, weights, settings);
  const double margin = clear_gain * std::clamp(1 - scaled.error(), 0.0, first.error());
  scaled_columns = scaled.error() < first.error() - margin;
  return scaled_columns ? std::move(scaled) : std::move(first);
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
  state->mapping.n_features = examples_.n_features;
  state->feature_names = description_.feature_names;
  state->class_names = description_.class_names;
  state->class_shares = to_matrix(shares);
  state->predictor = std::make_shared<const Predictor>(
      Predictor{description_.info, columns(), std::move(scorers), to_matrix(intercepts)});
  state->report.route = "nystrom";
  state->report.isa = context_.simd().name;
  state->report.threads = context_.threads();
  context_.hand_over(state->report);
  return Model(std::move(state));
}

}  // namespace tcakit::prediction
