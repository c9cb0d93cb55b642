#include "predict/predictor.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "model/state.h"

namespace tcakit::prediction {
namespace {

// For each row, its row of the intercepts.
std::vector<std::int32_t> domain_places(const std::vector<std::int32_t>& known,
                                        Span<std::int32_t> domains, Index rows) {
  require(domains.empty() || domains.size == rows, "sample_domain has ", domains.size,
          " entries, but X has ", rows, " rows");
  std::vector<std::int32_t> places(rows, static_cast<std::int32_t>(known.size()));
  const bool has_target = known.front() < 0;
  for (Index i = 0; has_target && i < domains.size; ++i) {
    const auto found = std::lower_bound(known.begin(), known.end(), domains[i]);
    if (found != known.end() && *found == domains[i]) {
      places[i] = static_cast<std::int32_t>(found - known.begin());
    } else {
      require(domains[i] < 0, "sample_domain is ", domains[i], " on row ", i,
              ", which is no source of the fit; a negative number stands for the target");
    }
  }
  return places;
}

void add_classes(Prediction& prediction) {
  prediction.probabilities = prediction.values;
  prediction.classes.resize(prediction.values.rows);
  for (Index i = 0; i < prediction.values.rows; ++i) {
    auto row = as_eigen(prediction.probabilities).row(i);
    const double best = row.maxCoeff(&prediction.classes[i]);
    row = (row.array() - best).exp();
    row /= row.sum();
  }
}

}  // namespace

Prediction Predictor::predict(const Context& context, const Rows& rows,
                              Span<std::int32_t> domains) const {
  const std::vector<std::int32_t> places = domain_places(info.domains, domains, rows.count());
  Prediction prediction;
  prediction.values = Matrix(rows.count(), intercepts.cols);
  for_each_block(context, 0, rows.count(), columns.block_rows(), [&](Index first, Index size) {
    context.cover(real(first) / real(rows.count()), real(first + size) / real(rows.count()));
    auto scores = as_eigen(prediction.values).middleRows(first, size);
    for (Index i = 0; i < size; ++i) scores.row(i) = as_eigen(intercepts).row(places[first + i]);
    for (const Scorer& scorer : scorers) {
      const Block block(context, columns, rows.slice(first, size), scorer.rescaling,
                        &places[first]);
      scores += scorer.mapping.apply(context, block.rows());
    }
  });
  if (info.classifies) add_classes(prediction);
  return prediction;
}

void check_predictor_options(const PredictorOptions& options) {
  require(options.n_landmarks > 1, "n_landmarks=", options.n_landmarks, " must be at least 2");
  require(options.max_memory.value_or(1) > 0, "max_memory=", options.max_memory.value_or(1),
          " must be at least 1");
  double total = 0;
  for (const double weight : options.class_weights) {
    require(std::isfinite(weight) && weight >= 0, "class_weight holds ", weight,
            "; a weight must be finite and not negative");
    total += weight;
  }
  require(options.class_weights.empty() || total > 0, "class_weight is zero for every class");
}

}  // namespace tcakit::prediction

namespace tcakit {

Prediction Model::predict(const MatrixView& X, Span<std::int32_t> domains,
                          const Runtime& runtime) const {
  const Context context(runtime);
  context.enter("predict");
  require(state_->predictor != nullptr,
          "this model is an embedding and cannot predict; call transform, or make one with "
          "fit_classifier or fit_regressor");
  require(X.cols == n_features(), "X has ", X.cols, " features, but the model is expecting ",
          n_features(), " features as input");
  check_matrix(context, X, "X");
  return state_->predictor->predict(context, Rows(X), domains);
}

const PredictorInfo* Model::predictor() const {
  return state_->predictor ? &state_->predictor->info : nullptr;
}

}  // namespace tcakit
