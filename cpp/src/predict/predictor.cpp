#include "predict/predictor.h"

#include "base/random.h"
#include "linalg/multiply.h"
#include "model/driver.h"
#include "model/state.h"
#include "predict/target.h"

namespace tcakit::prediction {
namespace {

// A class this far behind has no weight or no share, and it stays impossible.
constexpr double impossible_logit = -200;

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

// Moves each row's logits towards the priors, by its chance of an unknown class.
void soften(const Mat& unknown, const NoveltyDetector& detector, MatRef logits) {
  const RowVec& priors = detector.priors;
  if (priors.size() > 0) logits.rowwise() -= priors;
  for (Index i = 0; i < logits.rows(); ++i) {
    const double top = logits.row(i).maxCoeff();
    const double factor = std::pow(detector.kept_if_unknown, std::clamp(unknown(i, 0), 0.0, 1.0));
    for (double& logit : logits.row(i)) {
      if (logit > top + impossible_logit) logit = top + factor * (logit - top);
    }
  }
  if (priors.size() > 0) logits.rowwise() += priors;
}

// The same part in single precision, for each term in which that hardly moves these rows' scores.
OutputGroup rounded_part(const Context& context, OutputGroup part, Index place, const Rows& rows) {
  for (Head* head :
       {&part.heads[place], part.source ? &part.detectors[place].unknown_class : nullptr}) {
    for (Index k = 0; head != nullptr && k < length(head->terms); ++k) {
      Expansion& term = head->terms[k];
      if (!is_distance_kernel(term.mapping.kernel.type)) continue;
      const OwnedRows block = encode(context, part.encoding, *term.scaling, rows);
      term.mapping =
          rounded_within(context, term.mapping, block.rows(), tuning::rounding_share / 10);
    }
  }
  return part;
}

// A head's scores for some rows. Those of a mixture are the logarithms of its probabilities.
Mat answers_of(const Context& context, const OutputGroup& part, Index place, const Rows& rows) {
  const Head& head = part.heads[place];
  Mat scores = head.scores(context, part.encoding, rows);
  const Index count = std::max<Index>(head.mixture.size(), 1), width = scores.cols() / count;
  if (part.source && !part.detectors[place].unknown_class.terms.empty()) {
    const Mat unknown = part.detectors[place].unknown_class.scores(context, part.encoding, rows);
    for (Index h = count > 1 ? 1 : 0; h < count; ++h)
      soften(unknown, part.detectors[place], scores.middleCols(h * width, width));
  }
  if (count > 1) {
    Mat chances = Mat::Zero(rows.count(), width);
    for (Index h = 0; h < count; ++h)
      chances += head.mixture(h) * softmax(scores.middleCols(h * width, width));
    scores = chances.cwiseMax(std::numeric_limits<double>::min()).array().log();
  }
  if (head.log_class_weights.size() > 0) scores.rowwise() += head.log_class_weights;
  return scores;
}

// Most of one row's time goes on reading the landmarks. So the terms on a basis read them together,
// with a copy of the row in each term's scaling. The encoded row must be dense.
void add_one_row(const Context& context, const Encoding& encoding,
                 const std::vector<Expansion>& terms, const Rows& row, Mat& sums) {
  std::vector<const Expansion*> waiting(terms.size());
  std::transform(terms.begin(), terms.end(), waiting.begin(),
                 [](const Expansion& one) { return &one; });
  for (auto first = waiting.begin(), end = first; first != waiting.end(); first = end) {
    const auto& basis = (*first)->basis;
    end = std::stable_partition(first, waiting.end(),
                                [&](const Expansion* term) { return term->basis == basis; });
    Matrix copies(end - first, encoding.count());
    for (Index k = 0; k < copies.rows; ++k) {
      as_eigen(copies).row(k) =
          as_eigen(encode(context, encoding, *first[k]->scaling, row).dense());
    }
    const Mat values = basis->values(context, OwnedRows(std::move(copies)));
    for (Index k = 0; k < values.rows(); ++k) {
      add_product(context, values.row(k), as_eigen(first[k]->mapping.weights), sums);
    }
  }
}

void check_list(const std::vector<double>& values, std::optional<Index> classes, const char* name) {
  require(values.empty() || length(values) == classes.value_or(length(values)), name, " has ",
          values.size(), " entries, but the labelled rows have ", classes.value_or(0), " classes");
}

double total_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

void Head::add(const Head& other, const std::vector<Index>& columns) {
  intercept(columns) += other.intercept;
  for (Expansion term : other.terms) {
    Matrix wide(term.mapping.weights.rows, intercept.size());
    as_eigen(wide)(all, columns) = as_eigen(term.mapping.weights);
    term.mapping.weights = std::move(wide);
    const auto same = std::find_if(terms.begin(), terms.end(), [&](const Expansion& held) {
      return held.basis == term.basis && held.scaling == term.scaling;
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
  for (Expansion& term : terms) scale_columns(as_eigen(term.mapping.weights), factors);
}

Mat Head::scores(const Context& context, const Encoding& encoding, const Rows& rows) const {
  Mat sums = intercept.replicate(rows.count(), 1);
  if (rows.count() == 1 && !encoding.mostly_zero) {
    add_one_row(context, encoding, terms, rows, sums);
    return sums;
  }
  OwnedRows block;
  const ColumnScaling* read = nullptr;
  for (const Expansion& term : terms) {
    if (term.scaling.get() != read) block = encode(context, encoding, *term.scaling, rows);
    read = term.scaling.get();
    sums += term.mapping.apply(context, block.rows());
  }
  return sums;
}

Prediction Predictor::predict(const Context& context, const Rows& rows,
                              Span<std::int32_t> domains) const {
  Prediction prediction;
  prediction.values = Matrix(rows.count(), info.n_outputs);
  for (const OutputGroup& part : parts) {
    const bool rounds = domains.empty() && real(rows.count()) >= tuning::least_rounded_rows;
    const OutputGroup quick =
        rounds ? rounded_part(context, part, head_of.back(),
                              rows.select_owned(spread_sample(rows.count(), 4 * tile_size, 0)))
               : OutputGroup();
    for_each_block(context, rows.count(), part.encoding.block_rows(), [&](Index first, Index size) {
      for (const auto& [head, members] : rows_by_head(*this, domains, first, size)) {
        as_eigen(prediction.values)(members, all) +=
            answers_of(context, rounds ? quick : part, head, rows.select(members));
      }
    });
  }
  if (!info.classifies) return prediction;
  prediction.probabilities = to_matrix(softmax(as_eigen(prediction.values)));
  const std::vector<Index> classes = winners_of(as_eigen(prediction.values));
  prediction.classes.assign(classes.begin(), classes.end());
  return prediction;
}

// Of a regressor's parts, the one that has learnt from the most rows answers.
std::vector<double> Predictor::novelty(const Context& context, const Rows& rows,
                                       Span<std::int32_t> domains) const {
  require(parts[0].source != nullptr,
          "this predictor was stored by release 0.1.0, which kept nothing to measure novelty by; "
          "fit it again");
  const OutputGroup& part = *std::max_element(
      parts.begin(), parts.end(),
      [](const OutputGroup& a, const OutputGroup& b) { return a.source->count < b.source->count; });
  std::vector<double> values(rows.count());
  for_each_block(context, rows.count(), part.encoding.block_rows(), [&](Index first, Index size) {
    for (const auto& [head, members] : rows_by_head(*this, domains, first, size)) {
      Eigen::Map<Vec>(values.data(), rows.count())(members) =
          novelty_of(context, *part.source, part.detectors[head], rows.select(members));
    }
  });
  return values;
}

void check_predictor_options(const PredictorOptions& options, std::optional<Index> classes) {
  require(options.n_landmarks > 1, "n_landmarks=", options.n_landmarks, " must be at least 2");
  require(options.shift <= Shift::population, "shift must be automatic, measurement or population");
  for_each_predictor_option([&](const char* name, auto member, Range range) {
    check_range(name, options.*member, range);
  });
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
  check_matrix(context, X, "X", Missing::allowed);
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

namespace {

const prediction::Predictor& predictor_for(const Context& context, const Model& model,
                                           const MatrixView& X, Span<std::int32_t> domains) {
  context.enter("predict");
  require(model.predictor() != nullptr,
          "this model is an embedding or a corrector, and cannot predict; make one with "
          "fit_classifier or fit_regressor");
  require(X.cols == model.n_features(), "X has ", X.cols, " features, but the model is expecting ",
          model.n_features(), " features as input");
  require(domains.empty() || domains.size == X.rows, "sample_domain has ", domains.size,
          " entries, but X has ", X.rows, " rows");
  prediction::check_cells(context, X, model.predictor()->levels);
  return *state_of(model).predictor;
}

}  // namespace

Prediction Model::predict(const MatrixView& X, Span<std::int32_t> domains,
                          const Runtime& runtime) const {
  const Context context(runtime);
  return predictor_for(context, *this, X, domains).predict(context, Rows(X), domains);
}

std::vector<double> Model::novelty(const MatrixView& X, Span<std::int32_t> domains,
                                   const Runtime& runtime) const {
  const Context context(runtime);
  return predictor_for(context, *this, X, domains).novelty(context, Rows(X), domains);
}

const PredictorInfo* Model::predictor() const {
  return state_->predictor ? &state_->predictor->info : nullptr;
}

}  // namespace tcakit
