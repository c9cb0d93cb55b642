#include "base/check.h"
#include "base/input.h"
#include "model/state.h"

namespace tcakit {

void Model::transform(const MatrixView& X, const OutputView& out, const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("transform");
  require(X.cols == n_features(), "X has ", X.cols, " features, but the model is expecting ",
          n_features(), " features as input");
  check_matrix(context, X, "X");
  check_output(out, X.rows, n_components());
  state_->mapping.apply(context, Rows(X), out);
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
const Report& Model::report() const { return state_->report; }

const Matrix& Model::eigenvectors() const {
  return state_->eigenvectors.rows > 0 ? state_->eigenvectors : state_->mapping.weights;
}

}  // namespace tcakit
