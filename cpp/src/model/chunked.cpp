#include "tcakit/chunked.h"

#include <algorithm>

#include "base/budget.h"
#include "base/check.h"
#include "base/input.h"
#include "base/parallel.h"
#include "kernel/gamma.h"
#include "methods/nearest_class.h"
#include "model/cells.h"
#include "model/driver.h"
#include "model/settings.h"
#include "model/signs.h"
#include "space/plan.h"
#include "space/summed_space.h"

namespace tcakit {

struct ChunkedFit::State {
  Options options;
  ChunkShape shape;
  SummedPlan plan;
  FeatureMap map;
  bool single_precision;
  SparseMatrix leading_landmarks;

  SignRule sign_rule(const Context& context, const Mapping& mapping) const {
    return SignRule(mapping.apply(context.serial(), Rows(leading_landmarks)));
  }
};

namespace {

void check_chunk(const Context& context, const MatrixView& X, const FeatureMap& map) {
  require(X.cols == map.cols(), "X has ", X.cols, " features, but the landmarks have ", map.cols());
  check_matrix(context, X, "a chunk of X");
}

bool needs_cells(const Options& options) {
  return options.method == Method::jda || options.estimate_shares || !options.class_shares.empty();
}

// Checks the options against the shape, too.
Demand demand_of(const Context& context, const ChunkShape& shape, const Options& options) {
  TrainingSet no_rows(context, {}, shape);
  if (!needs_cells(options)) return formulate({context, no_rows, options})->demand();
  require(shape.labels > 1, "n_labels=", shape.labels,
          ", but JDA and class_shares need two classes or more");
  Cells cells(context, shape);
  return formulate({context, cells.set(), options})->demand() + Cells::demand(shape);
}

NearestClass nearest_class_among(const Context& context, const Mat& references,
                                 Span<std::int32_t> classes, const Options& options) {
  const LabelledRows rows(classes);
  require(
      classes.size == references.rows() && !rows.labelled.empty() && !rows.unlabelled.empty(),
      "the references need an entry of classes each, and must hold labelled rows and trial rows");
  return {context, references(rows.labelled, all), rows.classes, references(rows.unlabelled, all),
          options};
}

// JDA's rounds, in each of which the chunks label their rows by the latest solve.
class Rounds {
 public:
  Rounds(const Context& context, const Options& options, const FeatureMap& map,
         const PseudoLabeling& labeling)
      : context_(context), options_(options), map_(map), labeling_(labeling) {}

  // As Setting::relabel, for the cells.
  std::optional<std::vector<std::int32_t>> relabel(const Formulation& method, Fitted fitted,
                                                   Cells& cells) {
    require(labeling_.sums != nullptr, "JDA's solve needs a PseudoLabeling");
    check_chunk(context_, labeling_.X, map_);
    const auto draft = std::make_shared<Model::State>(finish(context_, method, options_, fitted));
    const Mat embedding = draft->mapping.apply(context_, Rows(labeling_.X));
    const auto& classes = labeling_.classes;
    if (labeling_.by_nearest && std::count(classes.begin(), classes.end(), -1) > 0) {
      searches_.note(context_, nearest_class_among(context_, embedding, classes, options_).index());
    }
    std::vector<double> total = labeling_.sums(Model(draft), view_of(embedding));
    // The same pseudo-labels give the same sums.
    if (total == last_total_) return std::nullopt;
    cells.take_guessed(map_, total);
    last_total_ = std::move(total);
    return cells.classes();
  }

  std::optional<double> recall() const { return searches_.recall; }

 private:
  const Context& context_;
  const Options& options_;
  const FeatureMap& map_;
  const PseudoLabeling& labeling_;
  SearchRecord searches_;
  std::vector<double> last_total_;
};

}  // namespace

std::vector<Index> choose_trial_rows(Index n_unlabelled, std::uint64_t seed) {
  require(n_unlabelled >= 0, "n_unlabelled=", n_unlabelled, " must not be negative");
  return trial_rows(n_unlabelled, 1, seed);
}

ChunkedFit::ChunkedFit(const MatrixView& landmarks, Index n_domains, Index n_labels,
                       const Options& options, const Runtime& runtime, Index n_covariates,
                       const ChunkRoles& roles) {
  const Context context(runtime);
  check_options(options);
  require(n_covariates >= 0, "n_covariates=", n_covariates, " must not be negative");
  Options typed = options;
  typed.kernel = with_type(options.kernel);
  require(roles.n_targets >= 0 && roles.n_targets <= n_domains, "n_targets=", roles.n_targets,
          " must be from 0 to n_domains");
  const Index names = length(roles.class_names.names);
  require(names == 0 || names == n_labels, "class_names has ", names,
          " entries, but n_labels=", n_labels);
  const ChunkShape shape{n_domains, n_labels, n_covariates, roles};
  const Demand demand = demand_of(context, shape, typed);
  check_matrix(context, landmarks, "X (among the landmarks)");

  const Rows rows(landmarks);
  const Budget budget(options.max_memory);
  const bool needed = FeatureMap::needs_landmarks(typed.kernel, rows.cols(), rows.count());
  SummedPlan plan = plan_summed(0, rows.cols(), needed ? rows.count() : rows.cols(), demand,
                                request_of(options, false).count, budget.bytes(), !needed);
  budget.check(plan.bytes, "lower n_landmarks");
  FeatureMap map = FeatureMap::on_landmarks(context, rows, with_gamma(context, rows, typed.kernel));
  map.factor_landmarks(context, rows, request_of(options, false).count);
  state_ = std::make_shared<State>(
      State{typed, shape, plan, std::move(map), rows.single_precision(),
            rows.slice(0, std::min(rows.count(), tile_size)).to_sparse(context)});
}

std::vector<double> ChunkedFit::sums(const Chunk& chunk, const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("solve");
  check_chunk(context, chunk.X, state_->map);
  TrainingSet set(context, chunk, state_->shape);
  const SumSource source = local_sums(context, set.rows(), set.weights());
  if (needs_cells(state_->options))
    return source.sum(state_->map, Cells::first_sweep(set)).flatten();
  const auto space = summed_space(context, state_->map, source, state_->plan);
  const Objective objective = formulate({context, set, state_->options})->objective(*space);
  return source.sum(state_->map, {Moments().keep_only(objective), true}).flatten();
}

std::vector<std::int32_t> ChunkedFit::nearest_classes(const MatrixView& references,
                                                      Span<std::int32_t> classes,
                                                      const MatrixView& embedding,
                                                      const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("pseudo-labels");
  check_samples(context, references, embedding);
  return nearest_class_among(context, Rows(references).to_dense(context), classes, state_->options)
      .classes_of(context, Rows(embedding).to_dense(context));
}

std::vector<double> ChunkedFit::pseudo_sums(const Chunk& unlabelled, const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("solve");
  if (unlabelled.X.rows > 0) check_chunk(context, unlabelled.X, state_->map);
  TrainingSet set(context, unlabelled, state_->shape);
  return local_sums(context, set.rows(), set.weights())
      .sum(state_->map, Cells::guessed_sweep(set))
      .flatten();
}

Model ChunkedFit::solve(Span<double> total, const std::vector<std::string>& feature_names,
                        const Runtime& runtime, const PseudoLabeling& labeling) const {
  const Context context(runtime);
  check_feature_names(feature_names, state_->map.cols());
  TrainingSet no_rows(context, {}, state_->shape);
  std::unique_ptr<Cells> cells;
  if (needs_cells(state_->options)) {
    cells = std::make_unique<Cells>(context, state_->shape);
    cells->take_first(state_->map, total);
  }
  const auto given_sums = [&](const FeatureMap& map, const Sweep& sweep) {
    FeatureSums sums = cells ? cells->sums(map, sweep) : FeatureSums(map.width(), sweep);
    if (!cells) sums.assign(total);
    require(!sweep.with_scatter || sums.count > 0, "no chunk has a row of positive weight");
    return sums;
  };
  Rounds rounds(context, state_->options, state_->map, labeling);
  std::unique_ptr<Formulation> method;
  const auto relabel = [&](const Fitted& fitted) {
    return rounds.relabel(*method, fitted, *cells);
  };
  method = formulate({context, cells ? cells->set() : no_rows, state_->options, relabel});
  const auto space = summed_space(context, state_->map, {given_sums}, state_->plan);
  warn_if_nothing_to_adapt(context, *method);
  Fitted fitted;
  const auto solve_all = [&] {
    fitted = tcakit::solve(context, *method, *space, state_->options, state_->single_precision);
  };
  // JDA's rounds wait for the chunks and run the host's code, which is no work for a crew.
  labeling.sums ? solve_all() : with_crew(context, solve_all);
  auto state = std::make_shared<Model::State>(finish(context, *method, state_->options, fitted));
  state->feature_names = feature_names;
  state->class_names = state_->shape.roles.class_names;
  state->report.neighbor_recall = rounds.recall();
  context.hand_over(state->report);
  return Model(std::move(state));
}

std::vector<double> ChunkedFit::skew(const Model& draft, const MatrixView& X,
                                     const Runtime& runtime, Span<double> weights) const {
  const Context context(runtime);
  context.enter("embed");
  check_chunk(context, X, state_->map);
  check_weights(weights, X.rows);
  require(draft.n_features() == X.cols, "the draft is from another fit");
  const Mapping& mapping = draft.state_->mapping;
  return to_matrix(
             state_->sign_rule(context, mapping).power_sums(context, mapping, Rows(X), weights))
      .values;
}

Model ChunkedFit::orient(const Model& draft, Span<double> total) const {
  require(draft.n_features() == state_->map.cols() &&
              total.size == SignRule::powers * draft.n_components(),
          "the draft or the total is from another fit");
  const Eigen::Map<const Mat> sums(total.data, SignRule::powers, draft.n_components());
  auto state = std::make_shared<Model::State>(*draft.state_);
  scale_components(*state, state_->sign_rule(Context(Runtime{}), state->mapping).signs(sums));
  return Model(std::move(state));
}

}  // namespace tcakit
