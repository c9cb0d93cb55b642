#include "tcakit/chunked.h"

#include "base/budget.h"
#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"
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

}  // namespace

ChunkedFit::ChunkedFit(const MatrixView& landmarks, Index n_domains, Index n_labels,
                       const Options& options, const Runtime& runtime, Index n_covariates) {
  const Context context(runtime);
  check_options(options);
  require(n_covariates >= 0, "n_covariates=", n_covariates, " must not be negative");
  Options typed = options;
  typed.kernel = with_type(options.kernel);
  const ChunkShape shape{n_domains, n_labels, n_covariates};
  TrainingSet no_rows(context, {}, shape);
  const Demand demand = formulate({context, no_rows, typed})->demand();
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
  const auto space = summed_space(context, state_->map, source, state_->plan);
  const Objective objective = formulate({context, set, state_->options})->objective(*space);
  return source.sum(state_->map, {Moments().keep_only(objective), true}).flatten();
}

Model ChunkedFit::solve(Span<double> total, const std::vector<std::string>& feature_names,
                        const Runtime& runtime) const {
  const Context context(runtime);
  check_feature_names(feature_names, state_->map.cols());
  TrainingSet no_rows(context, {}, state_->shape);
  const auto method = formulate({context, no_rows, state_->options});
  const auto given_sums = [total](const FeatureMap& map, const Sweep& sweep) {
    FeatureSums sums(map.width(), sweep);
    sums.assign(total);
    require(sums.count > 0, "no chunk has a row of positive weight");
    return sums;
  };
  const auto space = summed_space(context, state_->map, {given_sums}, state_->plan);
  warn_if_nothing_to_adapt(context, *method);
  Fitted fitted =
      tcakit::solve(context, *method, *space, state_->options, state_->single_precision);
  auto state = std::make_shared<Model::State>(finish(context, *method, state_->options, fitted));
  state->feature_names = feature_names;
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
