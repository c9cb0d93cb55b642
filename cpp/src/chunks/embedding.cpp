// An embedding's fit on rows in chunks. It draws the rows that a fit in memory would draw, and
// solves from the chunks' sums.

#include <algorithm>
#include <numeric>

#include "base/budget.h"
#include "base/check.h"
#include "base/input.h"
#include "base/parallel.h"
#include "chunks/cells.h"
#include "chunks/sweeps.h"
#include "data/shared_clusters.h"
#include "kernel/gamma.h"
#include "methods/shift.h"
#include "model/driver.h"
#include "model/settings.h"
#include "population/strata.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

// Pseudo-labels come from at most so many labelled rows, which hold at most so many values.
constexpr Index most_references = 50'000, most_reference_values = 1 << 25;

struct Drawn {
  Picked picked;
  Rows rows{MatrixView()};

  std::vector<double> weights() const {
    std::vector<double> found;
    found.reserve(picked.examples.size());
    for (const Picked::Example& example : picked.examples) found.push_back(example.weight);
    return found;
  }
};

// Rows of the chunks, which the population holds.
struct Samples {
  Drawn landmarks, for_gamma, references, for_clusters;
};

// Labelled rows, drawn as landmarks are so that no class is missed, and the search's trial rows.
std::vector<DomainRow> choose_references(const std::vector<Index>& sizes, Index count,
                                         std::uint64_t seed) {
  std::vector<DomainRow> chosen = choose_landmarks({&sizes[1], length(sizes) - 1}, count, seed);
  for (DomainRow& row : chosen) ++row.domain;
  for (const Index position : trial_rows(sizes[0], 1, seed)) chosen.push_back({0, position});
  return chosen;
}

// X is read once for all the samples.
Samples draw_samples(Population& population, const Options& options, bool has_landmarks) {
  const Shape& shape = population.shape();
  const Index count = options.n_landmarks.value_or(0);
  Samples samples;
  samples.landmarks.picked = pick_examples(population, {true, false}, [&](const auto& sizes) {
    require(*std::min_element(sizes.begin(), sizes.end()) > 0,
            "a domain has no weight: sample_weight is zero on all of its rows");
    require(std::accumulate(sizes.begin(), sizes.end(), Index{0}) > 1,
            "X has 1 sample of positive weight; a fit needs 2 rows or more");
    return has_landmarks ? std::vector<DomainRow>() : choose_landmarks(sizes, count, options.seed);
  });
  if (!options.kernel.gamma && is_distance_kernel(options.kernel.type)) {
    samples.for_gamma.picked = pick_examples(population, {false, false}, [&](const auto& sizes) {
      std::vector<DomainRow> chosen;
      for (const Index row : gamma_sample(sizes[0], shape.n_features)) chosen.push_back({0, row});
      return chosen;
    });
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
  const std::array drawn{&samples.landmarks, &samples.for_gamma, &samples.references,
                         &samples.for_clusters};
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

// JDA's rounds, in each of which the chunks label their rows by the latest solve.
class Rounds {
 public:
  Rounds(const Context& context, const ChunkedDataset& data, const Population& population,
         const Drawn& references)
      : context_(context), data_(data), population_(population), references_(references) {}

  // The sums of the guessed cells, or nothing if they are those of the last round.
  std::optional<Vec> sums(const Job& job, const Model& draft) {
    SumGuessed question{{}, job, draft.to_bytes_without_function(), {}, {}};
    const Mat embedding = state_of(draft).mapping.apply(context_, references_.rows);
    std::vector<std::int32_t> classes;
    classes.reserve(references_.picked.examples.size());
    for (const Picked::Example& one : references_.picked.examples) classes.push_back(one.label);
    const LabelledRows rows(classes);
    if (data_.train) {
      const Vec weights =
          Eigen::Map<const Vec>(references_.weights().data(), embedding.rows())(rows.labelled);
      const Mat known = embedding(rows.labelled, all);
      data_.train(view_of(known), rows.classes, {weights.data(), weights.size()});
    } else if (!rows.unlabelled.empty()) {
      question.references = embedding;
      question.classes = std::move(classes);
      searches_.note(context_, question.nearest_class(context_).index());
    }
    Vec total = population_.ask_chunks(std::move(question));
    if (total.size() == last_total_.size() && total == last_total_) return std::nullopt;
    last_total_ = total;
    return total;
  }

  std::optional<double> recall() const { return searches_.recall; }

 private:
  const Context& context_;
  const ChunkedDataset& data_;
  const Population& population_;
  const Drawn& references_;
  SearchRecord searches_;
  Vec last_total_;
};

// LocalTCA runs on the sample in which it finds its clusters. Only the scatter is of all rows.
class ClusterSample {
 public:
  ClusterSample(const Context& context, const Drawn& drawn, bool sparse, ChunkShape shape)
      : context_(context),
        drawn_(drawn),
        rows_(context, drawn.rows, sparse),
        weights_(drawn.weights()) {
    for (const Picked::Example& one : drawn.picked.examples) domains_.push_back(one.domain);
    shape.n_labels = shape.n_covariates = 0;
    set_ = std::make_unique<TrainingSet>(context, Chunk{rows_.view(), domains_, {}, {}, weights_},
                                         shape);
  }

  TrainingSet& set() const { return *set_; }

  FeatureSums sums(const FeatureMap& map, const Sweep& sweep, const Vec& total) const {
    FeatureSums sums(map.width(), {{}, true});
    sums.assign({total.data(), total.size()});
    sums.moments =
        sum_features(context_, map, set_->rows(), weights_, {sweep.terms, false}).moments;
    return sums;
  }

  // From positions in the sample to those among all rows.
  void renumber(std::vector<Index>& rows) const {
    for (Index& row : rows) row = drawn_.picked.examples[row].row;
  }

 private:
  const Context& context_;
  const Drawn& drawn_;
  OwnedRows rows_;
  std::vector<double> weights_;
  std::vector<std::int32_t> domains_;
  std::unique_ptr<TrainingSet> set_;
};

Options checked_options(const ChunkedDataset& data, const Options& given) {
  require(given.kernel.type != KernelType::precomputed,
          "a precomputed kernel cannot be fitted in chunks; give the rows");
  Dataset no_rows;
  no_rows.X.cols = data.n_features;
  no_rows.landmarks = data.landmarks;
  const Options options = completed(given, no_rows);
  require(options.n_landmarks.has_value(), "an exact fit cannot run in chunks; set n_landmarks");
  check_feature_names(data.feature_names, data.n_features);
  return options;
}

Job job_of(const Context& context, const ChunkedDataset& data, Options options,
           const Samples& samples, const Fetched& fetched, const Demand& demand) {
  const bool given = data.landmarks.rows > 0;
  if (given) check_matrix(context, data.landmarks, "landmarks");
  const Rows rows = given ? Rows(data.landmarks) : samples.landmarks.rows;
  Fetched landmarks{{},
                    given ? rows.sparse() : fetched.sparse,
                    given ? rows.single_precision() : fetched.single_precision};
  landmarks.append(context, rows);

  const Drawn& drawn = samples.for_gamma;
  const OwnedRows held(context, drawn.rows.count() > 0 ? drawn.rows : rows, fetched.sparse);
  options.kernel = with_gamma(context, Rows(held.view()), options.kernel, drawn.weights());

  const Budget budget(options.max_memory);
  const bool needed = FeatureMap::needs_landmarks(options.kernel, rows.cols(), rows.count());
  const SummedPlan plan = plan_summed(0, rows.cols(), needed ? rows.count() : rows.cols(), demand,
                                      request_of(options, false).count, budget.bytes(), !needed);
  budget.check(plan.bytes, "lower n_landmarks");
  return {std::move(options), std::move(landmarks), plan};
}

}  // namespace

Model fit_chunked(const ChunkedDataset& data, const Options& options, const Runtime& runtime) {
  const Context context(runtime);
  context.enter("check");
  const Options given = checked_options(data, options);
  Population population(context, data);
  const ChunkShape& shape = population.chunk_shape();
  check_targets(shape.targets);

  // The method runs on a set that has the shape of the rows, or on their cells, or on a sample.
  TrainingSet no_rows(context, {}, shape);
  std::optional<Cells> cells;
  if (Cells::are_needed(given, shape)) cells.emplace(context, shape, data.class_names);
  formulate({context, cells ? cells->set() : no_rows, given});  // It checks the options.
  const Samples samples = draw_samples(population, given, data.landmarks.rows > 0);
  std::optional<ClusterSample> sample;
  if (given.method == Method::local_tca) {
    sample.emplace(context, samples.for_clusters, population.fetched().sparse, shape);
  }
  TrainingSet& unsampled = cells ? cells->set() : no_rows;
  TrainingSet& set = sample ? sample->set() : unsampled;
  Demand demand = formulate({context, set, given})->demand();
  if (cells) demand = demand + Cells::demand(shape);

  Job job = job_of(context, data, given, samples, population.fetched(), demand);
  job.in_cells = cells.has_value();
  const FeatureMap map = job.feature_map(context, given.kernel.function);
  context.enter("solve");
  const Vec total = population.ask_chunks(SumFeatures{{}, job});
  if (cells) cells->take_first(map, {total.data(), total.size()});
  const auto given_sums = [&](const FeatureMap& features, const Sweep& sweep) {
    if (cells) return cells->sums(features, sweep);
    if (sample) return sample->sums(features, sweep, total);
    FeatureSums sums(features.width(), sweep);
    sums.assign({total.data(), total.size()});
    return sums;
  };

  Rounds rounds(context, data, population, samples.references);
  std::unique_ptr<Formulation> method;
  const auto relabel = [&](Fitted fitted) -> std::optional<std::vector<std::int32_t>> {
    const Model draft(std::make_shared<Model::State>(finish(context, *method, given, fitted)));
    const std::optional<Vec> guessed = rounds.sums(job, draft);
    if (!guessed) return std::nullopt;
    cells->take_guessed(map, {guessed->data(), guessed->size()});
    return cells->classes();
  };
  method = formulate({context, set, given, relabel});
  const auto space = summed_space(context, map, {given_sums}, job.plan);
  warn_if_nothing_to_adapt(context, *method);
  Fitted fitted;
  const auto solve_all = [&] {
    fitted = solve(context, *method, *space, given, job.landmarks.single_precision);
  };
  // JDA's rounds wait for the chunks and run the host's code, which is no work for a crew.
  given.method == Method::jda ? solve_all() : with_crew(context, solve_all);

  context.enter("embed");
  const auto state = std::make_shared<Model::State>(finish(context, *method, given, fitted));
  const Mat powers =
      population.ask_chunks(SumPowers{{}, job, Model(state).to_bytes_without_function()});
  scale_components(*state, job.sign_rule(context, state->mapping).signs(powers));
  if (sample) sample->renumber(state->clusters.rows);
  state->feature_names = data.feature_names;
  state->class_names = data.class_names;
  state->report.neighbor_recall = rounds.recall();
  context.hand_over(state->report);
  return Model(state);
}

}  // namespace tcakit
