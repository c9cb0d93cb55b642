#include "model/embedding.h"

#include "base/system.h"
#include "model/signs.h"

namespace tcakit {
namespace {

// The memory is cleared in steps, since the first touch of gigabytes takes seconds.
Matrix embedding_of(const Context& context, const Mapping& mapping, const Rows& rows) {
  Matrix matrix(0, mapping.weights.cols);
  matrix.values.reserve(rows.count() * matrix.cols);
  prefer_huge_pages(matrix.values.data(), matrix.values.capacity() * sizeof(double));
  while (matrix.rows < rows.count()) {
    context.poll();
    matrix.rows = std::min(rows.count(), matrix.rows + 16384);
    matrix.values.resize(matrix.rows * matrix.cols);
  }
  mapping.apply(context, rows, matrix.output());
  return matrix;
}

// From the embedding of the set's rows, or if that is empty, from the mapping.
RowVec signs_of(const Context& context, const TrainingSet& set, const Mapping& mapping,
                const Matrix& embedding) {
  const Index leading = std::min(set.rows().count(), tile_size);
  if (embedding.rows == 0) {
    const SignRule rule(mapping.apply(context, set.rows().slice(0, leading)));
    return rule.signs(rule.power_sums(context, mapping, set.rows(), set.weights()));
  }
  const SignRule rule(as_eigen(embedding).topRows(leading));
  return rule.signs(rule.power_sums(context, as_eigen(embedding), set.weights()));
}

}  // namespace

Embedded embed_and_orient(const Context& context, const TrainingSet& set, Model::State state,
                          Fitted& fitted, bool keep_embedding) {
  const Dataset& data = set.data();
  const bool all_rows = set.kept().empty();
  Matrix embedding = to_matrix(std::exchange(fitted.solution.embedding, {}));
  std::optional<Mapping> rounded;
  if (embedding.rows == 0 && fitted.embedding_allowance > 0) {
    rounded = rounded_within(context, state.mapping, set.rows(), fitted.embedding_allowance);
  }
  const Mapping& mapping = rounded ? *rounded : state.mapping;
  if (keep_embedding && all_rows && embedding.rows == 0) {
    embedding = embedding_of(context, mapping, set.rows());
  }
  const RowVec signs = signs_of(context, set, mapping, embedding);
  scale_components(state, signs);
  scale_columns(as_eigen(embedding), signs);

  // Rows of weight 0 took no part. They are embedded as new rows, and their rows of W are 0.
  if (!keep_embedding || !all_rows) embedding = {};
  if (keep_embedding && !all_rows) embedding = embedding_of(context, state.mapping, Rows(data.X));
  if (fitted.vectors_by_row && !all_rows) {
    state.eigenvectors =
        spread_rows(state.eigenvectors.rows > 0 ? state.eigenvectors : state.mapping.weights,
                    set.kept(), data.X.rows);
  }
  state.feature_names = data.feature_names;
  state.class_names = data.class_names;
  context.hand_over(state.report);
  return {Model(std::make_shared<Model::State>(std::move(state))), std::move(embedding)};
}

}  // namespace tcakit
