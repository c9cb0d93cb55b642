#include "predict/predictor.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/check.h"
#include "base/input.h"
#include "model/state.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// The rows that each head answers for.
std::map<Index, std::vector<Index>> rows_by_head(const Predictor& predictor,
                                                 Span<std::int32_t> domains, Index first,
                                                 Index size) {
  const std::vector<std::int32_t>& known = predictor.info.domains;
  std::map<Index, std::vector<Index>> rows;
  for (Index i = first; i < first + size; ++i) {
    auto place = known.end();
    if (!domains.empty() && known.front() < 0) {
      place = std::find(known.begin(), known.end(), domains[i]);
      require(place != known.end() || domains[i] < 0, "sample_domain is ", domains[i], " on row ",
              i, ", which is no source of the fit; a negative number stands for the target");
    }
    rows[predictor.head_of[place - known.begin()]].push_back(i);
  }
  return rows;
}

Mat scores_of(const Context& context, const Encoding& encoding, const Head& head,
              const Rows& rows) {
  Mat scores = head.intercept.replicate(rows.count(), 1);
  Block block;
  const Frame* read = nullptr;
  for (const Term& term : head.terms) {
    if (term.frame.get() != read) block = Block(context, encoding, *term.frame, rows);
    read = term.frame.get();
    scores += term.mapping.apply(context, block.rows());
  }
  return scores;
}

void check_list(const std::vector<double>& values, std::optional<Index> classes, const char* name) {
  require(values.empty() || length(values) == classes.value_or(length(values)), name, " has ",
          values.size(), " entries, but the labelled rows have ", classes.value_or(0), " classes");
  for (const double value : values) {
    require(std::isfinite(value) && value >= 0, name, " holds ", value,
            "; each must be finite and not negative");
  }
}

double total_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

void Head::add(const Head& other, const std::vector<Index>& columns) {
  intercept(columns) += other.intercept;
  for (Term term : other.terms) {
    Matrix wide(term.mapping.weights.rows, intercept.size());
    as_eigen(wide)(all, columns) = as_eigen(term.mapping.weights);
    term.mapping.weights = std::move(wide);
    const auto same = std::find_if(terms.begin(), terms.end(), [&](const Term& held) {
      return held.basis == term.basis && held.frame == term.frame;
    });
    if (same == terms.end()) {
      terms.push_back(std::move(term));
    } else {
      as_eigen(same->mapping.weights) += as_eigen(term.mapping.weights);
    }
  }
}

void Head::scale(const RowVec& factors) {
  intercept.array() *= factors.array();
  for (Term& term : terms) scale_columns(as_eigen(term.mapping.weights), factors);
}

Prediction Predictor::predict(const Context& context, const Rows& rows,
                              Span<std::int32_t> domains) const {
  require(domains.empty() || domains.size == rows.count(), "sample_domain has ", domains.size,
          " entries, but X has ", rows.count(), " rows");
  Prediction prediction;
  prediction.values = Matrix(rows.count(), info.n_outputs);
  for (const Part& part : parts) {
    for_each_block(context, rows.count(), part.encoding.block_rows(), [&](Index first, Index size) {
      for (const auto& [head, members] : rows_by_head(*this, domains, first, size)) {
        as_eigen(prediction.values)(members, all) +=
            scores_of(context, part.encoding, part.heads[head], rows.select(members));
      }
    });
  }
  if (!info.classifies) return prediction;
  prediction.probabilities = prediction.values;
  take_softmax(as_eigen(prediction.probabilities));
  prediction.classes.resize(rows.count());
  for (Index i = 0; i < rows.count(); ++i) {
    as_eigen(prediction.values).row(i).maxCoeff(&prediction.classes[i]);
  }
  return prediction;
}

void check_predictor_options(const PredictorOptions& options, std::optional<Index> classes) {
  require(options.n_landmarks > 1, "n_landmarks=", options.n_landmarks, " must be at least 2");
  require(options.max_memory.value_or(1) > 0, "max_memory=", options.max_memory.value_or(1),
          " must be at least 1");
  require(classes != 0 || (options.class_weights.empty() && options.class_shares.empty()),
          "a regressor takes no class_weights or class_shares");
  check_list(options.class_weights, classes, "class_weight");
  check_list(options.class_shares, classes, "class_shares");
  require(options.class_weights.empty() || total_of(options.class_weights) > 0,
          "class_weight is zero for every class");
  // Shares that were rounded to three digits pass.
  const double total = total_of(options.class_shares);
  require(options.class_shares.empty() || std::abs(total - 1) < 5e-3, "class_shares sum to ", total,
          " over the classes of the labelled rows; they must sum to 1");
}

void check_cells(const Context& context, const MatrixView& X, const Levels& levels) {
  check_matrix(context, X, "X", Gaps::allowed);
  if (levels.empty()) return;
  require(levels.begin()->first >= 0 && levels.rbegin()->first < X.cols,
          "levels must be those of columns from 0 to ", X.cols - 1);
  const Rows rows(X);
  std::vector<Entry> entries;
  for (Index i = 0; i < X.rows; ++i) {
    context.poll();
    rows.read(i, entries);
    for (const auto& [column, x] : entries) {
      const auto found = levels.find(column);
      if (found == levels.end() || std::isnan(x)) continue;
      require(x == std::floor(x) && x >= -1 && x < real(length(found->second)), "X holds ", x,
              " at row ", i, ", column ", column, ", which is not the position of one of its ",
              found->second.size(), " levels; Model::encode turns raw values into those");
    }
  }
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
  prediction::check_cells(context, X, state_->predictor->info.levels);
  return state_->predictor->predict(context, Rows(X), domains);
}

const PredictorInfo* Model::predictor() const {
  return state_->predictor ? &state_->predictor->info : nullptr;
}

}  // namespace tcakit
