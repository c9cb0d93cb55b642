#include "chunks/sweeps.h"

#include "chunks/cells.h"
#include "methods/formulation.h"
#include "model/settings.h"
#include "model/state.h"

namespace tcakit {
namespace {

FeatureMap unfactored_map(const Context& context, const Job& job, const KernelFunction& function) {
  Kernel kernel = job.options.kernel;
  kernel.function = function;
  require(static_cast<bool>(function) == (kernel.type == KernelType::function),
          "Chunk::kernel must be set if the fit has a kernel function, and only then");
  const OwnedRows held(context, Rows(job.landmarks.values), job.landmarks.sparse);
  const Rows rows = held.rows().with_precision(job.landmarks.single_precision);
  return FeatureMap::on_landmarks(context, rows, kernel);
}

}  // namespace

FeatureMap Job::factor_landmarks(const Context& context) {
  FeatureMap map = unfactored_map(context, *this, options.kernel.function);
  map.factor_landmarks(context, Rows(landmarks.values), request_of(options, false).count);
  pivots = map.pivots();
  whitens = map.recombined();
  return map;
}

FeatureMap Job::feature_map(const Context& context, const KernelFunction& function) const {
  FeatureMap map = unfactored_map(context, *this, function);
  if (map.has_landmarks()) map.adopt_pivots(context, pivots, whitens);
  return map;
}

SignRule Job::sign_rule(const Context& context, const Mapping& mapping) const {
  const Rows leading = Rows(landmarks.values).slice(0, std::min(landmarks.values.rows, tile_size));
  return SignRule(mapping.apply(context.serial(), leading));
}

FeatureSums SumFeatures::answer(const Context& context, const Part& part) const {
  const FeatureMap map = job.feature_map(context, part.chunk.kernel);
  context.enter("solve");
  const SumSource source = local_sums(context, part.set.rows(), part.set.weights());
  if (job.in_cells) return source.sum(map, Cells::first_sweep(part.set));
  // Its other term lies on a sample, which the fit holds.
  if (job.options.method == Method::local_tca) return source.sum(map, {{}, true});
  Options options = job.options;
  options.estimate_shares = false;  // One chunk must not decide otherwise than the fit has.
  const auto space = summed_space(context, map, source, job.plan);
  const Objective objective = formulate({context, part.set, options})->objective(*space);
  return source.sum(map, {Moments().keep_only(objective), true});
}

NearestClass SumGuessed::nearest_class(const Context& context) const {
  const LabelledRows rows(classes);
  return {context, references(rows.labelled, all), rows.classes, references(rows.unlabelled, all),
          job.options};
}

FeatureSums SumGuessed::answer(const Context& context, const Part& part) const {
  const FeatureMap map = job.feature_map(context, part.chunk.kernel);
  context.enter("pseudo-labels");
  std::vector<Index> places;
  std::vector<std::int32_t> domains;
  std::vector<double> weights;
  for (const Index i : LabelledRows(part.chunk.classes).unlabelled) {
    if (weight_at(part.chunk.weights, i) == 0) continue;
    places.push_back(i);
    domains.push_back(part.chunk.domains[i]);
    weights.push_back(weight_at(part.chunk.weights, i));
  }
  const Rows rows = part.set.rows().select(places);
  std::vector<std::int32_t> guessed;
  if (!places.empty()) {
    const Model model = Model::from_bytes(draft, part.chunk.kernel);
    const Mat embedding = state_of(model).mapping.apply(context, rows);
    require(!classes.empty() || part.chunk.classify, "the fit trains a classifier of the host's, ",
            "so Chunk::classify must be set");
    guessed = classes.empty() ? part.chunk.classify(view_of(embedding))
                              : nearest_class(context).classes_of(context, embedding);
  }
  MatrixView no_features;
  no_features.rows = length(places);
  TrainingSet set(context, {no_features, domains, guessed, {}, weights}, part.shape);
  return local_sums(context, rows, weights).sum(map, Cells::guessed_sweep(set));
}

Mat SumPowers::answer(const Context& context, const Part& part) const {
  context.enter("embed");
  const Model model = Model::from_bytes(draft, part.chunk.kernel);
  const Mapping& mapping = state_of(model).mapping;
  return job.sign_rule(context, mapping)
      .power_sums(context, mapping, part.set.rows(), part.set.weights());
}

}  // namespace tcakit
