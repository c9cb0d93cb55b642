// The predictors' ways in: from rows in this process and from rows in chunks, for both stages.

#include "base/parallel.h"
#include "predict/stages.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit::prediction {
namespace {

// All that tells one row from another. The domain and the label go in columns below 0.
void read_identity(const TrainingSet& set, const Labels& labels, Index row,
                   std::vector<Entry>& identity) {
  set.rows().read(row, identity);
  identity.push_back({-1, real(set.domains().codes[row])});
  identity.push_back({-2, real(labels.codes[row])});
  for (Index j = 0; j < labels.values.cols(); ++j) identity.push_back({-3, labels.values(row, j)});
}

std::uint64_t hash_of(const std::vector<Entry>& identity) {
  std::uint64_t hash = 0;
  for (const Entry& entry : identity) {
    std::uint64_t bits = 0;
    // NaN has many spellings, and 0 has two.
    const double value = std::isnan(entry.value) ? HUGE_VAL : entry.value + 0.0;
    std::memcpy(&bits, &value, sizeof bits);
    hash = Random(Random(hash + entry.column).next() ^ bits).next();
  }
  return hash;
}

// A hash of each row's features, domain and readable label.
std::vector<std::uint64_t> row_hashes(const Context& context, TrainingSet& set) {
  const Labels& labels = set.labels();
  const Index count = set.rows().count();
  std::vector<std::uint64_t> hashes(count);
  const Index block = rows_per_task(set.rows().stored_values() / count);
  parallel_blocks(context, count, block, [&](Index first, Index size, int) {
    std::vector<Entry> identity;
    for (Index i = first; i < first + size; ++i) {
      read_identity(set, labels, i, identity);
      hashes[i] = hash_of(identity);
    }
  });
  return hashes;
}

template <class Data>
Description description_of(const Data& data, const PredictorOptions& options, bool classifies,
                           std::vector<std::int32_t> domains) {
  check_predictor_options(options);
  const std::size_t names = data.domain_names.names.size();
  require(names == 0 || names == domains.size(), "domain_names has ", names,
          " entries, but there are ", domains.size(), " domains");
  return {{classifies, options, false, std::move(domains), data.domain_names, data.levels},
          data.feature_names,
          {},
          data.class_names};
}

// Without names, the classes go by the numbers that they were given.
ClassNames numbered_classes(TrainingSet& set) {
  ClassNames numbers{std::vector<std::string>(set.labels().width), ClassNames::Kind::integer};
  for (Index i = 0; i < set.rows().count(); ++i) {
    const std::int32_t code = set.labels().codes[i];
    if (code < 0 || !numbers.names[code].empty()) continue;
    numbers.names[code] = text(set.data().classes[set.kept().empty() ? i : set.kept()[i]]);
  }
  return numbers;
}

// Equal rows become one example.
FitData fit_data_of(const Context& context, TrainingSet& set, const PredictorInfo& info,
                    std::vector<Summary> targets) {
  context.enter("rows");
  check_cells(context, set.data().X, info.levels);
  // What the fit needs is known once the rows are analysed. If even that cannot be afforded, the
  // refusal names a budget that is sure to do.
  Index levels = 0;
  for (const auto& [column, names] : info.levels) levels += length(names);
  const FitSizes sizes = largest_sizes(context, set, info.options.n_landmarks, levels);
  const Budget budget(info.options.max_memory);
  if (reading_bytes(set) + analysis_bytes(sizes) / 2 > budget.bytes()) {
    budget.check(reading_bytes(set) + stages_bytes(context, sizes), "fit on fewer rows");
  }
  Portion distinct(set, merge_copies(row_hashes(context, set), set.weights()));
  return {{context, std::move(distinct)}, std::move(targets), reading_bytes(set)};
}

Model fit_in_memory(const Dataset& data, const PredictorOptions& options, const Runtime& runtime,
                    bool classifies) {
  require(classifies ? data.targets.rows == 0 : data.classes.empty(),
          classifies ? "a classifier takes classes, not real targets"
                     : "a regressor takes real targets, not classes");
  require(data.landmarks.rows == 0 && data.graph.rows == 0 && data.covariates.rows == 0 &&
              !data.pseudo_labeler && data.target_domains.empty(),
          "a predictor takes no landmarks, graph, covariates, pseudo_labeler or target_domains");
  std::set<std::int32_t> domains(data.domains.begin(), data.domains.end());
  if (domains.empty()) domains.insert(0);
  Description description =
      description_of(data, options, classifies, {domains.begin(), domains.end()});
  const Context context(runtime);
  return result_with_thread_pool(context, [&] {
    TrainingSet set(context, data);
    FitData fit_data = fit_data_of(context, set, description.info, set.labels().summaries);
    if (classifies && data.class_names.names.empty())
      description.class_names = numbered_classes(set);
    return fit_both_stages(context, std::move(description), std::move(fit_data));
  });
}

Model fit_on_chunks(const ChunkedDataset& data, const PredictorOptions& options,
                    const Runtime& runtime, bool classifies) {
  const Context context(runtime);
  require(classifies ? data.n_outputs == 0 && !data.class_names.names.empty() : data.n_outputs > 0,
          classifies ? "a classifier needs class_names, and no n_outputs"
                     : "a regressor needs n_outputs, the number of real targets");
  require(data.landmarks.rows == 0 && data.target_domains.empty(),
          "a predictor takes no landmarks or target_domains");
  Description description = description_of(data, options, classifies, data.domains);
  context.enter("rows");
  const Population population(context, data, Missing::allowed);
  check_targets(population.chunk_shape().targets);
  return fit_both_stages(context, std::move(description),
                         {population, population.chunk_shape().targets});
}

// The description of a model for a new domain, and the places of the old classes among its own.
Description new_description(const Model& model, Index n_features, const ClassNames& classes,
                            const std::optional<PredictorOptions>& options,
                            std::vector<Index>& places) {
  check_adaptable(model);
  require(n_features == model.n_features(), "X has ", n_features,
          " features, but the model is expecting ", model.n_features(), " features as input");
  Description description{*model.predictor(), model.feature_names(), model.column_labels(),
                          model.class_names()};
  PredictorInfo& info = description.info;
  info.options = options.value_or(info.options);
  check_predictor_options(info.options);
  info.domains = {-1, 1};
  info.domain_names = {};
  places = positions(info.n_outputs);
  if (!info.classifies || classes.names.empty()) return description;
  for (Index& place : places) {
    const std::string& name = model.class_names().names[place];
    place = std::find(classes.names.begin(), classes.names.end(), name) - classes.names.begin();
    require(place < length(classes.names), "class_names lacks the model's class '", name, "'");
  }
  description.class_names = classes;
  info.n_outputs = length(classes.names);
  return description;
}

}  // namespace

}  // namespace tcakit::prediction

namespace tcakit {

std::vector<std::uint64_t> fingerprints(const Chunk& chunk, Index n_domains, Index n_labels,
                                        const Runtime& runtime) {
  const Context context(runtime);
  check_layout(chunk.X, "a chunk of X");
  const std::vector<std::uint8_t> roles(std::max<Index>(n_domains, 0));
  TrainingSet set(context, chunk, {roles, chunk.X.cols, n_labels, 0, chunk.targets.rows == 0});
  return prediction::row_hashes(context, set);
}

std::vector<double> merge_copies(Span<std::uint64_t> hashes, Span<double> weights) {
  check_weights(weights, hashes.size);
  std::vector<std::pair<std::uint64_t, Index>> sorted;
  sorted.reserve(hashes.size);
  for (Index i = 0; i < hashes.size; ++i) {
    if (weight_at(weights, i) > 0) sorted.emplace_back(hashes[i], i);
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> totals(hashes.size);
  for (Index k = 0, first = 0; k < length(sorted); ++k) {
    if (sorted[k].first != sorted[first].first) first = k;
    totals[sorted[first].second] += weight_at(weights, sorted[k].second);
  }
  return totals;
}

Model fit_classifier(const Dataset& data, const PredictorOptions& options, const Runtime& runtime) {
  return prediction::fit_in_memory(data, options, runtime, true);
}

Model fit_regressor(const Dataset& data, const PredictorOptions& options, const Runtime& runtime) {
  return prediction::fit_in_memory(data, options, runtime, false);
}

Model fit_chunked_classifier(const ChunkedDataset& data, const PredictorOptions& options,
                             const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, true);
}

Model fit_chunked_regressor(const ChunkedDataset& data, const PredictorOptions& options,
                            const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, false);
}

void check_adaptable(const Model& model) {
  require(model.predictor() != nullptr, "this model is no predictor");
  require(state_of(model).predictor->parts[0].source != nullptr,
          "this predictor was stored by tcakit 0.1.0, which kept no sums of its source; fit it "
          "again to use for_domain");
}

Model prediction::for_domain(const Model& model, const MatrixView& X, const NewDomain& known,
                             const Runtime& runtime) {
  std::vector<Index> places;
  prediction::Description description =
      prediction::new_description(model, X.cols, known.class_names, known.options, places);
  PredictorInfo& info = description.info;
  info.options.shift = known.shift.value_or(info.options.shift);
  check_layout(X, "X");
  require(info.classifies ? known.targets.rows == 0 : known.classes.empty(),
          info.classifies ? "a classifier takes classes, not real targets"
                          : "a regressor takes real targets, not classes");
  // The rows are read as a chunk, whose labels need not hold every class, or vary.
  const std::vector<std::int32_t> domains(X.rows);
  std::vector<std::int32_t> labels(X.rows, -1);
  const double missing = NAN;
  Chunk chunk{X, domains, known.classes, known.targets, known.weights};
  if (!info.classifies && known.targets.rows == 0)
    chunk.targets = {&missing, X.rows, info.n_outputs, 0, 0};
  if (known.targets.rows == X.rows) {
    check_layout(known.targets, "y");
    RowVec row(known.targets.cols);
    for (Index i = 0; i < X.rows; ++i) {
      Rows(known.targets).read(i, row.data());
      if (!row.array().isNaN().all()) labels[i] = 0;
    }
  }
  if (chunk.classes.empty()) chunk.classes = labels;
  const Context context(runtime);
  return result_with_thread_pool(context, [&] {
    TrainingSet set(context, chunk, {{1}, X.cols, info.n_outputs, 0, info.classifies});
    prediction::FitData fit_data =
        prediction::fit_data_of(context, set, info, summarise(set.labels().values, set.weights()));
    return prediction::adapt_again(context, *state_of(model).predictor, places, description,
                                   std::move(fit_data));
  });
}

Model prediction::for_domain(const Model& model, const ChunkedDataset& data,
                             const std::optional<PredictorOptions>& options,
                             const Runtime& runtime) {
  std::vector<Index> places;
  const prediction::Description description =
      prediction::new_description(model, data.n_features, data.class_names, options, places);
  ChunkedDataset target = data;
  target.domains = {-1};
  target.class_names = description.class_names;
  target.n_outputs = description.info.classifies ? 0 : description.info.n_outputs;
  const Context context(runtime);
  context.enter("rows");
  const Population population(context, target, Missing::allowed);
  return prediction::adapt_again(context, *state_of(model).predictor, places, description,
                                 {population, population.chunk_shape().targets});
}

}  // namespace tcakit
