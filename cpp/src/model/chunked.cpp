#include "tcakit/chunked.h"

#include "base/check.h"
#include "base/input.h"
#include "kernel/gamma.h"
#include "model/domains.h"
#include "model/finish.h"
#include "model/settings.h"
#include "model/signs.h"

namespace tcakit {

struct ChunkedFit::State {
  Options options;
  FeatureMap map;
  Objective objective;  // with the widths of its factors, but no rows
  SparseMatrix leading_landmarks;

  SignRule sign_rule(const Context& context, const Mapping& mapping) const {
    return SignRule(mapping.apply(context.serial(), Rows(leading_landmarks)));
  }
};

namespace {

std::vector<std::int32_t> checked_codes(Span<std::int32_t> codes, Index rows, Index lowest,
                                        Index count, const char* name) {
  require(codes.size == rows, name, " has ", codes.size, " entries, but X has ", rows, " rows");
  for (const std::int32_t code : codes) {
    require(code >= lowest && code < count, name, " holds ", code, "; codes run from ", lowest,
            " to ", count - 1);
  }
  return {codes.begin(), codes.end()};
}

void check_chunk(const Context& context, const MatrixView& X, const FeatureMap& map) {
  require(X.cols == map.cols(), "X has ", X.cols, " features, but the landmarks have ", map.cols());
  check_matrix(context, X, "a chunk of X");
}

}  // namespace

ChunkedFit::ChunkedFit(const MatrixView& landmarks, Index n_domains, Index n_labels,
                       const Options& options, const Runtime& runtime) {
  const Context context(runtime);
  check_options(options);
  require(options.method != Method::jda,
          "JDA's pseudo-labels need all rows in one place; use TCA or SSTCA, or fit in memory");
  require(!uses_graph(options),
          "a neighbour graph cannot span chunks; set graph_weight=0, or fit in memory");
  check_domain_count(n_domains);
  check_matrix(context, landmarks, "X (among the landmarks)");
  check_budget(feature_bytes(landmarks.rows, false), memory_budget(options), options,
               "lower n_landmarks");

  Objective objective = weights_of(options);
  objective.groups.width = n_domains;
  objective.labels.width = objective.label_weight > 0 ? n_labels : 0;
  require(objective.label_weight == 0 || n_labels > 0, "n_labels=", n_labels,
          " must be at least 1 for SSTCA");
  const Rows rows(landmarks);
  state_ = std::make_shared<State>(State{
      options, FeatureMap::on_landmarks(context, rows, with_gamma(context, rows, options.kernel)),
      std::move(objective), rows.slice(0, std::min(rows.count(), tile_size)).to_sparse(context)});
}

std::vector<double> ChunkedFit::sums(const Chunk& chunk, const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("solve");
  check_chunk(context, chunk.X, state_->map);
  Objective objective = state_->objective;
  RowFactor& labels = objective.labels;
  const Index rows = chunk.X.rows;
  objective.groups.codes = checked_codes(chunk.domains, rows, 0, objective.groups.width, "domains");
  if (labels.width > 0 && chunk.targets.rows > 0) {
    require(chunk.targets.rows == rows && chunk.targets.cols == labels.width, "targets has shape (",
            chunk.targets.rows, ", ", chunk.targets.cols, "); it must be (", rows, ", ",
            labels.width, ")");
    check_matrix(context, chunk.targets, "targets");
    labels.values = Rows(chunk.targets).to_dense(context);
  } else if (labels.width > 0) {
    labels.codes = checked_codes(chunk.classes, rows, -1, labels.width, "classes");
  }
  return sum_features(context, state_->map, Rows(chunk.X), objective, Sweep::everything).flatten();
}

Model ChunkedFit::solve(Span<double> total, const std::vector<std::string>& feature_names,
                        const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("solve");
  const FeatureMap& map = state_->map;
  check_feature_names(feature_names, map.cols());
  Objective objective = state_->objective;
  FeatureSums sums(map.width(), objective);
  sums.assign(total);
  require(sums.group_sizes.minCoeff() > 0, "each domain needs at least one row");
  objective.contrast = domain_contrast(sums.group_sizes);
  warn_if_one_domain(context, objective.groups.width);

  Fitted fitted = landmark_fit(map, FeatureSolver(context, map, sums), objective, state_->options);
  auto state = std::make_shared<Model::State>(finish(context, state_->options, fitted));
  state->feature_names = feature_names;
  state->report.seconds = context.seconds();
  return Model(std::move(state));
}

std::vector<double> ChunkedFit::skew(const Model& draft, const MatrixView& X,
                                     const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("embed");
  check_chunk(context, X, state_->map);
  require(draft.n_features() == X.cols, "the draft is from another fit");
  const Mapping& mapping = draft.state_->mapping;
  return to_matrix(state_->sign_rule(context, mapping).power_sums(context, mapping, Rows(X)))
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
