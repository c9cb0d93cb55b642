#include "chunks/sweeps.h"

#include "chunks/pivoting.h"
#include "data/shared_clusters.h"
#include "kernel/gamma.h"
#include "methods/shift.h"

namespace tcakit {
namespace {

Index cell_count(Index domains, Index classes) { return 2 * domains * classes; }

TrainingSet set_of_cells(const Context& context, const ChunkShape& shape,
                         const ClassNames& class_names, Span<double> weights) {
  const Index half = weights.size / 2;
  std::vector<std::int32_t> domains;
  std::vector<std::int32_t> classes;
  for (Index cell = 0; cell < weights.size; ++cell) {
    domains.push_back(static_cast<std::int32_t>(cell % half / shape.n_labels));
    classes.push_back(cell < half ? static_cast<std::int32_t>(cell % shape.n_labels) : -1);
  }
  MatrixView no_features;
  no_features.rows = weights.size;
  return {context, Chunk{no_features, domains, classes, {}, weights}, shape, class_names};
}

// The indicator of each row's cell. Unlabelled rows go to the second half, if there is one.
TermPtr cell_indicators(TrainingSet& set, Index width) {
  const Labels& labels = set.labels();
  const auto entries = [&labels, &domains = set.domains()](Index row, std::vector<Entry>& out) {
    const Index first = domains.codes[row] * labels.width;
    const Index label = labels.codes[row];
    out.push_back({first + (label >= 0 ? label : domains.count * labels.width), 1});
  };
  return std::make_shared<ThinFactor>(
      ThinFactor::Definition{set.rows().count(), set.weights(), width, entries});
}

FeatureMap unfactored_map(const Context& context, const FeatureSpec& spec,
                          const KernelFunction& function) {
  Kernel kernel = spec.options.kernel;
  kernel.function = function;
  require(static_cast<bool>(function) == (kernel.type == KernelType::function),
          "Chunk::kernel must be set if the fit has a kernel function, and only then");
  const OwnedRows held(context, Rows(spec.landmarks.values), spec.landmarks.sparse);
  const Rows rows = held.rows().with_precision(spec.landmarks.single_precision);
  return FeatureMap::on_landmarks(context, rows, kernel);
}

// Pseudo-labels come from at most so many labelled rows, which hold at most so many values.
constexpr Index most_references = 50'000, most_reference_values = 1 << 25;

// Labelled rows, drawn as landmarks are so that no class is missed, and the search's trial rows.
std::vector<DomainRow> choose_references(const std::vector<Index>& sizes, Index count,
                                         std::uint64_t seed) {
  std::vector<DomainRow> chosen = choose_landmarks({&sizes[1], length(sizes) - 1}, count, seed);
  for (DomainRow& row : chosen) ++row.domain;
  for (const Index position : trial_rows(sizes[0], 1, seed)) chosen.push_back({0, position});
  return chosen;
}

}  // namespace

ClassCells::ClassCells(const Context& context, const ChunkShape& shape,
                       const ClassNames& class_names)
    : context_(context),
      weights_(cell_count(length(shape.roles), shape.n_labels), 1),
      set_(set_of_cells(context, shape, class_names, weights_)) {}

bool ClassCells::are_needed(const Options& options, const ChunkShape& shape) {
  const bool has_classes = shape.classifies && shape.n_labels > 0;
  if (options.method != Method::jda && !asks_for_shares(options)) {
    return has_classes &&
           judges_shares(options, {length(shape.roles), shape.roles, {}}, shape.n_labels);
  }
  require(has_classes, "in chunks, JDA and class_shares need classes, not real targets");
  return true;
}

Demand ClassCells::demand(const ChunkShape& shape) {
  return ThinFactor::demand(cell_count(length(shape.roles), shape.n_labels));
}

Sweep ClassCells::first_sweep(TrainingSet& chunk) {
  return {{cell_indicators(chunk, cell_count(chunk.domains().count, chunk.labels().width))}, true};
}

Sweep ClassCells::pseudo_labelled_sweep(TrainingSet& unlabelled) {
  const Labels& pseudo_labels = unlabelled.labels();
  require(std::count(pseudo_labels.codes.begin(), pseudo_labels.codes.end(), -1) == 0,
          "the classifier must give every row a class");
  return {{cell_indicators(unlabelled, unlabelled.domains().count * pseudo_labels.width)}, false};
}

void ClassCells::take(const Moment& moment, Index first) {
  means_.conservativeResize(length(weights_), moment.values.cols());
  for (Index k = 0; k < moment.totals.size(); ++k) {
    const double weight = moment.totals(k);
    weights_[first + k] = weight;
    means_.row(first + k) = moment.values.row(k) / (weight > 0 ? weight : 1);
  }
}

std::vector<std::int32_t> ClassCells::classes() const {
  const Index width = length(weights_) / cell_count(set_.domains().count, 1);
  std::vector<std::int32_t> classes(weights_.size());
  for (Index cell = 0; cell < length(classes); ++cell) {
    classes[cell] = static_cast<std::int32_t>(cell % width);
  }
  return classes;
}

std::vector<Moment> ClassCells::moments(const FeatureMap& map, const Sweep& sweep) const {
  std::vector<Moment> found;
  for (const TermPtr& term : sweep.terms) {
    Moment& moment = found.emplace_back(term->zero_moment(map.width()));
    term->add_rows(context_, {map, set_.rows(), 0, means_}, moment);
  }
  return found;
}

FeatureMap FeatureSpec::factor_landmarks(const Context& context) {
  FeatureMap map = unfactored_map(context, *this, options.kernel.function);
  map.factor_landmarks(context, Rows(landmarks.values), request_of(options, false).count);
  pivots = map.pivots();
  whitens = map.recombined();
  return map;
}

FeatureMap FeatureSpec::feature_map(const Context& context, const KernelFunction& function) const {
  FeatureMap map = unfactored_map(context, *this, function);
  if (map.has_landmarks()) map.adopt_pivots(context, pivots, whitens);
  return map;
}

SignRule FeatureSpec::sign_rule(const Context& context, const Mapping& mapping) const {
  const Rows leading = Rows(landmarks.values).slice(0, std::min(landmarks.values.rows, tile_size));
  return SignRule(mapping.apply(context.serial(), leading));
}

FeatureSums SumFeatures::answer(const Context& context, const HeldChunk& part) const {
  const FeatureMap map = spec.feature_map(context, part.chunk.kernel);
  context.enter("solve");
  const SumSource source = local_sums(context, part.set.rows(), part.set.weights());
  const auto sum = [&](Sweep sweep) {
    if (thin.weights.size() > 0) sweep.thin = thin;
    return source.sum(map, sweep);
  };
  if (spec.in_cells) return sum(ClassCells::first_sweep(part.set));
  // Its other term lies on a sample, which the fit holds.
  if (spec.options.method == Method::local_tca) return sum({{}, true});
  Options options = spec.options;
  options.estimate_shares = false;  // One chunk must not decide otherwise than the fit has.
  const auto space = summed_space(context, map, source, spec.plan);
  const Objective objective = formulate({context, part.set, options})->objective(*space);
  return sum({Moments().keep_only(objective), true});
}

NearestClass SumPseudoLabelled::nearest_class(const Context& context) const {
  const LabelledRows rows(classes);
  return {context, references(rows.labelled, all), rows.classes, references(rows.unlabelled, all),
          spec.options};
}

FeatureSums SumPseudoLabelled::answer(const Context& context, const HeldChunk& part) const {
  const FeatureMap map = spec.feature_map(context, part.chunk.kernel);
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
  std::vector<std::int32_t> pseudo_labels;
  if (!places.empty()) {
    const Model model = Model::from_bytes(latest, part.chunk.kernel);
    const Mat embedding = state_of(model).mapping.apply(context, rows);
    require(!classes.empty() || part.chunk.classify, "the fit trains a classifier of the host's, ",
            "so Chunk::classify must be set");
    pseudo_labels = classes.empty() ? part.chunk.classify(view_of(embedding))
                                    : nearest_class(context).classes_of(context, embedding);
  }
  MatrixView no_features;
  no_features.rows = length(places);
  TrainingSet set(context, {no_features, domains, pseudo_labels, {}, weights}, part.shape);
  return local_sums(context, rows, weights).sum(map, ClassCells::pseudo_labelled_sweep(set));
}

Mat SumPowers::answer(const Context& context, const HeldChunk& part) const {
  context.enter("embed");
  const Model model = Model::from_bytes(latest, part.chunk.kernel);
  const Mapping& mapping = state_of(model).mapping;
  return spec.sign_rule(context, mapping)
      .power_sums(context, mapping, part.set.rows(), part.set.weights());
}

Samples draw_samples(Population& population, const Options& options, bool has_landmarks) {
  const Shape& shape = population.shape();
  const Index count = options.n_landmarks.value_or(most_chunk_pivots);
  Samples samples;
  samples.landmarks.picked = pick_examples(population, {true, false}, [&](const auto& sizes) {
    require(*std::min_element(sizes.begin(), sizes.end()) > 0,
            "a domain has no weight: sample_weight is zero on all of its rows");
    samples.rows_with_weight = std::accumulate(sizes.begin(), sizes.end(), Index{0});
    require(samples.rows_with_weight > 1,
            "X has 1 sample of positive weight; a fit needs 2 rows or more");
    return has_landmarks ? std::vector<DomainRow>() : choose_landmarks(sizes, count, options.seed);
  });
  const auto pick_rows = [&](const std::vector<Index>& places) {
    std::vector<DomainRow> chosen;
    chosen.reserve(places.size());
    for (const Index row : places) chosen.push_back({0, row});
    return pick_examples(population, {false, false}, [&](const auto&) { return chosen; });
  };
  if (!options.kernel.gamma && is_distance_kernel(options.kernel.type)) {
    samples.for_gamma.picked = pick_rows(gamma_sample(samples.rows_with_weight, shape.n_features));
  }
  if (options.method == Method::jda) {
    const Index most = std::min(most_references, most_reference_values / shape.n_features);
    samples.references.picked = pick_examples(population, {false, true}, [&](const auto& sizes) {
      return choose_references(sizes, std::max({most, count, shape.width}), options.seed);
    });
  }
  if (options.method == Method::local_tca) {
    samples.for_clusters.picked = pick_examples(population, {true, false}, [&](const auto& sizes) {
      return choose_cluster_sample(sizes, options.seed);
    });
  }
  if (samples.rows_with_weight >= least_thin_rows) {
    samples.for_scatter.picked =
        pick_rows(spread_sample(samples.rows_with_weight, thin_sample_rows, 0));
  }
  const std::array drawn{&samples.landmarks, &samples.for_gamma, &samples.references,
                         &samples.for_clusters, &samples.for_scatter};
  std::vector<Index> numbers;
  for (const Drawn* sample : drawn) {
    for (const Picked::Example& one : sample->picked.examples) numbers.push_back(one.number);
  }
  if (numbers.empty()) return samples;
  const Rows rows = population.fetch(numbers);
  Index first = 0;
  for (Drawn* sample : drawn) {
    sample->rows = rows.slice(first, length(sample->picked.examples));
    first += sample->rows.count();
  }
  return samples;
}

}  // namespace tcakit
