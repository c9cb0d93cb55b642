// An embedding's fit on rows in chunks. It solves from the chunks' sums.

#include "base/machine.h"
#include "base/parallel.h"
#include "chunks/pivoting.h"
#include "kernel/gamma.h"
#include "methods/shift.h"

namespace tcakit {
namespace {

// JDA's rounds, in each of which the chunks label their rows by the latest solve.
class Rounds {
 public:
  Rounds(const Context& context, const ChunkedDataset& data, const Population& population,
         const Drawn& references)
      : context_(context), data_(data), population_(population), references_(references) {}

  // The sums of the pseudo-labelled cells, or nothing if they are those of the last round.
  std::optional<FeatureSums> sums(const FeatureSpec& spec, const Model& latest) {
    SumPseudoLabelled question{{}, spec, latest.to_bytes_without_function(), {}, {}};
    const Mat embedding = state_of(latest).mapping.apply(context_, references_.rows);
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
    FeatureSums total = population_.ask_chunks(std::move(question));
    const std::string bytes = Message::write(total);
    if (std::exchange(last_total_, bytes) == bytes) return std::nullopt;
    return total;
  }

  std::optional<double> recall() const { return searches_.recall; }

 private:
  const Context& context_;
  const ChunkedDataset& data_;
  const Population& population_;
  const Drawn& references_;
  SearchRecord searches_;
  std::string last_total_;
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

  std::vector<Moment> moments(const FeatureMap& map, const Sweep& sweep) const {
    return sum_features(context_, map, set_->rows(), weights_, {sweep.terms, false}).moments;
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
  const Kernel& kernel = options.kernel;
  const bool is_known = kernel.type != KernelType::function && is_semidefinite(kernel);
  require(options.n_landmarks || is_known,
          "an exact fit in chunks needs a built-in kernel that is positive semidefinite; set "
          "n_landmarks, or fit in memory");
  require(
      options.n_landmarks || !is_dot_kernel(kernel.type) || data.n_features <= most_chunk_pivots,
      "with this kernel, an exact fit in chunks takes at most ", most_chunk_pivots,
      " features; set n_landmarks");
  check_feature_names(data.feature_names, data.n_features);
  return options;
}

FeatureSpec spec_of(const Context& context, const ChunkedDataset& data, Options options,
                    const Samples& samples, const Fetched& fetched) {
  const bool given = data.landmarks.rows > 0;
  if (given) check_matrix(context, data.landmarks, "landmarks");
  const Rows rows = given ? Rows(data.landmarks) : samples.landmarks.rows;
  Fetched landmarks{{},
                    given ? rows.sparse() : fetched.sparse,
                    given ? rows.single_precision() : fetched.single_precision};
  landmarks.append(context, rows);

  const Drawn& drawn = samples.for_gamma;
  const OwnedRows held(context, drawn.rows.count() > 0 ? drawn.rows : rows, fetched.sparse);
  options.kernel = with_gamma(context, held.rows(), options.kernel, drawn.weights());
  return {std::move(options), std::move(landmarks)};
}

class ChunkedFit {
 public:
  ChunkedFit(const Context& context, const ChunkedDataset& data, const Options& options)
      : context_(context),
        data_(data),
        options_(checked_options(data, options)),
        population_(context, data),
        shape_(population_.chunk_shape()),
        no_rows_(context, {}, shape_) {
    check_targets(shape_.targets);
    clear_cells();
    formulate({context, set(), options_});  // It checks the options.
    samples_ = draw_samples(population_, options_, data.landmarks.rows > 0);
    if (options_.method == Method::local_tca) {
      sample_.emplace(context, samples_.for_clusters, population_.fetched().sparse, shape_);
    }
    demand_ = formulate({context, set(), options_})->demand();
    if (cells_) demand_ = demand_ + ClassCells::demand(shape_);
    spec_ = spec_of(context, data, options_, samples_, population_.fetched());
    spec_.in_cells = cells_.has_value();
  }

  Model run() {
    const Index drawn = spec_.landmarks.values.rows;
    // A dot kernel's drawn rows outnumber its features, or else they are all the rows.
    if (options_.n_landmarks || is_dot_kernel(options_.kernel.type)) {
      spec_.plan = plan(drawn);
      budget_.check(spec_.plan.bytes,
                    options_.n_landmarks ? "lower n_landmarks" : "set n_landmarks");
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a search gives up
      return *fit_on(spec_.factor_landmarks(context_), nullptr);
    }
    Index most = most_chunk_pivots;
    while (most > tile_size && plan(most + check_rows(most)).bytes > budget_.bytes())
      most -= tile_size;
    budget_.check(std::max(PivotSearch::bytes(drawn), plan(std::min(most, drawn)).bytes),
                  "set n_landmarks");
    PivotSearch search(context_, population_, spec_, drawn == samples_.rows_with_weight, most);
    for (;;) {
      spec_.plan = plan(length(spec_.pivots));
      if (auto model = fit_on(spec_.feature_map(context_, {}), &search)) return *model;
      clear_cells();
    }
  }

 private:
  // The method runs on a sample, or on the rows' cells, or on a set that has only their shape.
  TrainingSet& set() {
    if (sample_) return sample_->set();
    return cells_ ? cells_->set() : no_rows_;
  }

  void clear_cells() {
    if (ClassCells::are_needed(options_, shape_))
      cells_.emplace(context_, shape_, data_.class_names);
  }

  SummedPlan plan(Index landmarks) const {
    const Index cols = shape_.n_features;
    const bool needed = FeatureMap::needs_landmarks(options_.kernel, cols, landmarks);
    return plan_summed(0, cols, needed ? landmarks : cols, demand_,
                       request_of(options_, false).count, budget_.bytes(), !needed);
  }

  std::shared_ptr<ThinPasses> thin_passes(const FeatureMap& map) const {
    const Drawn& drawn = samples_.for_scatter;
    if (drawn.rows.count() == 0) return nullptr;
    const OwnedRows held(context_, drawn.rows, spec_.landmarks.sparse);
    const Rows rows = held.rows().with_precision(spec_.landmarks.single_precision);
    const Request request = request_of(options_, spec_.landmarks.single_precision);
    const std::vector<double> weights = drawn.weights();
    const ThinTask task{samples_.rows_with_weight, request.count,
                        request.is_default ? std::nullopt : std::optional(request.tol), rows};
    return ThinPasses::if_cheaper(context_, map, rows,
                                  Eigen::Map<const Vec>(weights.data(), rows.count()), task);
  }

  // None if the result was not within the tolerance, and the search has found further pivots.
  std::optional<Model> fit_on(const FeatureMap& map, PivotSearch* search) {
    context_.enter("solve");
    std::shared_ptr<ThinPasses> thin = thin_passes(map);
    // The cells get their weights from the first sums, before the method can ask for any.
    std::optional<FeatureSums> first =
        population_.ask_chunks(SumFeatures{{}, spec_, thin ? thin->next() : ThinDirections()});
    if (cells_) cells_->take_first(*first);
    const auto given_sums = [&](const FeatureMap& features, const Sweep& sweep) {
      FeatureSums total;
      if (sweep.with_scatter) {
        total = first ? *std::move(first)
                      : population_.ask_chunks(
                            SumFeatures{{}, spec_, sweep.thin.value_or(ThinDirections())});
        first.reset();
      }
      if (sweep.terms.empty()) total.moments.clear();
      if (cells_) total.moments = cells_->moments(features, sweep);
      if (sample_) total.moments = sample_->moments(features, sweep);
      return total;
    };
    Rounds rounds(context_, data_, population_, samples_.references);
    std::unique_ptr<Formulation> method;
    const auto relabel = [&](Fitted fitted) -> std::optional<std::vector<std::int32_t>> {
      const Model latest(
          std::make_shared<Model::State>(finish(context_, *method, options_, fitted)));
      const std::optional<FeatureSums> pseudo_labels = rounds.sums(spec_, latest);
      if (!pseudo_labels) return std::nullopt;
      cells_->take_pseudo_labelled(*pseudo_labels);
      return cells_->classes();
    };
    method = formulate({context_, set(), options_, relabel});
    SumSource source{given_sums, {}, {}, [&](const FeatureMap&) { return thin; }};
    if (search != nullptr) source.remainder = search->remainder();
    const std::unique_ptr<Space> space = summed_space(context_, map, source, spec_.plan);
    bool has_new_pivots = false;
    const auto gives_up = [&](double excess) {
      return has_new_pivots = search != nullptr && excess > 1 && search->shrink_remainder(excess);
    };
    Fitted fitted;
    const auto solve_all = [&] {
      fitted =
          solve(context_, *method, *space, options_, spec_.landmarks.single_precision, gives_up);
    };
    // JDA's rounds, thin passes and a search for pivots run the host's code, which is no work for a
    // thread pool.
    options_.method == Method::jda || thin || search != nullptr
        ? solve_all()
        : with_thread_pool(context_, solve_all);
    if (has_new_pivots) return std::nullopt;
    warn_if_nothing_to_adapt(context_, *method);
    if (!options_.n_landmarks) {
      fitted.report.route = map.has_landmarks() ? "low_rank" : "features";
      fitted.report.approximation_error.reset();
    }

    context_.enter("embed");
    const auto state = std::make_shared<Model::State>(finish(context_, *method, options_, fitted));
    const Mat powers =
        population_.ask_chunks(SumPowers{{}, spec_, Model(state).to_bytes_without_function()});
    scale_components(*state, spec_.sign_rule(context_, state->mapping).signs(powers));
    add_atlases(context_, set(), *state);
    if (sample_) sample_->renumber(state->clusters.rows);
    state->feature_names = data_.feature_names;
    state->class_names = data_.class_names;
    state->report.neighbor_recall = rounds.recall();
    context_.hand_over(state->report);
    return Model(state);
  }

  const Context& context_;
  const ChunkedDataset& data_;
  Options options_;
  Budget budget_{options_.max_memory};
  Population population_;
  const ChunkShape& shape_;
  TrainingSet no_rows_;
  std::optional<ClassCells> cells_;
  Samples samples_;
  std::optional<ClusterSample> sample_;
  Demand demand_;
  FeatureSpec spec_;
};

}  // namespace

Model fit_chunked(const ChunkedDataset& data, const Options& options, const Runtime& runtime) {
  const Context context(runtime);
  context.enter("check");
  return ChunkedFit(context, data, options).run();
}

}  // namespace tcakit
