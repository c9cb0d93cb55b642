#include "base/input.h"
#include "kernel/low_rank.h"
#include "model/state.h"
#include "solver/pencil.h"

namespace tcakit {

void Model::transform(const MatrixView& X, const OutputView& out, const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("transform");
  require(!state_->predictor, "this model is a predictor and has no embedding; call predict");
  require(!state_->corrector, "this model is a corrector and has no embedding; call correct");
  require(X.cols == n_features(), "X has ", X.cols, " features, but the model is expecting ",
          n_features(), " features as input");
  check_matrix(context, X, "X");
  check_output(out, X.rows, n_components());
  if (state_->of_embedding.moves.size() > 0) {
    embed_joined(context, *state_, Rows(X), out);
    return;
  }
  const std::optional<Mapping> quick = interpolated_within(
      context, state_->mapping, Rows(X), state_->options.tol.value_or(default_tolerance(false)));
  (quick ? *quick : state_->mapping).apply(context, Rows(X), out);
}

Matrix Model::transform(const MatrixView& X, const Runtime& runtime) const {
  check_layout(X, "X");
  Matrix embedding(X.rows, n_components());
  transform(X, embedding.output(), runtime);
  return embedding;
}

Index Model::n_features() const { return state_->mapping.n_features; }
Index Model::n_components() const { return state_->mapping.weights.cols; }
const std::vector<double>& Model::eigenvalues() const { return state_->eigenvalues; }
const Options& Model::options() const { return state_->options; }
const Kernel& Model::kernel() const { return state_->mapping.kernel; }
const std::vector<std::string>& Model::feature_names() const { return state_->feature_names; }
const std::vector<std::string>& Model::column_labels() const { return state_->column_labels; }
const Report& Model::report() const { return state_->report; }

const ClassNames& Model::class_names() const { return state_->class_names; }
const Matrix& Model::class_shares() const { return state_->class_shares; }
const RowClusters& Model::clusters() const { return state_->clusters; }

Model Model::with_column_labels(std::vector<std::string> labels) const {
  check_feature_names(labels, n_features());
  auto state = std::make_shared<State>(*state_);
  state->column_labels = std::move(labels);
  return Model(std::move(state));
}

const Matrix& Model::eigenvectors() const {
  const Mapping& mapping = state_->mapping;
  if (state_->eigenvectors.rows > 0) return state_->eigenvectors;
  if (mapping.columns.empty()) return mapping.weights;
  return state_->all_weights.get(
      [&] { return spread_rows(mapping.weights, mapping.columns, mapping.n_features); });
}

void scale_components(Model::State& state, const RowVec& factors) {
  scale_columns(as_eigen(state.mapping.weights), factors);
  scale_columns(as_eigen(state.eigenvectors), factors);
}

Matrix spread_rows(const Matrix& matrix, Span<Index> places, Index rows) {
  Matrix spread(rows, matrix.cols);
  for (Index i = 0; i < places.size; ++i) as_eigen(spread).row(places[i]) = as_eigen(matrix).row(i);
  return spread;
}

void check_feature_names(const std::vector<std::string>& names, Index n_features) {
  require(names.empty() || length(names) == n_features, "feature_names has ", names.size(),
          " entries, but X has ", n_features, " features");
}

}  // namespace tcakit
