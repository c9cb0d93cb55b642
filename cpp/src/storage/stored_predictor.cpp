#include "storage/stored_predictor.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "kernel/gamma.h"
#include "storage/stored_mapping.h"

namespace tcakit {
namespace {

// A fit makes a few for each set of outputs. The bound keeps a damaged count from taking memory.
constexpr Index most_scorers = 16384;

template <class Archive, class P>
void predictor_records(Archive& archive, P& predictor, std::vector<StoredAnchors>& anchors) {
  auto& info = predictor.info;
  archive.field("options.predictor.n_landmarks", info.options.n_landmarks);
  archive.field("options.predictor.scale_columns", info.options.scale_columns);
  archive.field("options.predictor.balanced", info.options.balanced);
  archive.field("options.predictor.class_weights", info.options.class_weights);
  archive.field("options.predictor.max_memory", info.options.max_memory);
  archive.field("options.predictor.seed", info.options.seed);
  archive.field("report.scaled_columns", info.scaled_columns);
  archive.field("predictor.classifies", info.classifies);
  archive.field("predictor.domains", info.domains);
  archive.field("predictor.domain_names", info.domain_names.names);
  archive.field("predictor.domain_kind", info.domain_names.kind);
  archive.field("predictor.columns", predictor.columns.used);
  archive.field("predictor.mostly_zero", predictor.columns.mostly_zero);
  matrix_field(archive, "predictor.intercepts", predictor.intercepts);
  for (Index v = 0; v < length(anchors); ++v) {
    const std::string name = text("predictor.view", v);
    auto& scorer = predictor.scorers[v];
    matrix_field(archive, name + ".centres", scorer.rescaling.centres);
    matrix_field(archive, name + ".factors", scorer.rescaling.factors);
    archive.field(name + ".kernel", scorer.mapping.kernel.type);
    mapping_records(archive, name, scorer.mapping, anchors[v]);
  }
}

template <class T>
bool is_increasing(const std::vector<T>& values) {
  return !values.empty() &&
         std::adjacent_find(values.begin(), values.end(), std::greater_equal<>()) == values.end();
}

void check_scorer(const Context& context, const prediction::Predictor& predictor,
                  const prediction::Scorer& scorer) {
  const Index columns = predictor.columns.count();
  const MatrixView factors = checked_view(context, scorer.rescaling.factors, "the factors");
  require(
      factors.cols == columns && (factors.rows == 1 || factors.rows == predictor.intercepts.rows),
      "the factors do not match the columns and domains");
  if (!predictor.columns.mostly_zero) {
    const MatrixView centres = checked_view(context, scorer.rescaling.centres, "the centres");
    require(centres.rows == factors.rows && centres.cols == columns,
            "the centres do not match the factors");
  }
  const Mapping& mapping = scorer.mapping;
  check_pairwise_kernel(mapping.kernel);
  require(mapping.kernel.gamma || mapping.kernel.type == KernelType::linear, "a view has no gamma");
  require(
      mapping.n_features == columns &&
          checked_view(context, mapping.weights, "the weights").cols == predictor.intercepts.cols,
      "a view does not match the columns and outputs");
}

}  // namespace

void write_predictor(RecordWriter& writer, const prediction::Predictor& predictor) {
  std::vector<StoredAnchors> anchors;
  anchors.reserve(predictor.scorers.size());
  for (const auto& scorer : predictor.scorers) anchors.push_back(anchors_of(scorer.mapping));
  writer.field("predictor.views", length(anchors));
  predictor_records(writer, predictor, anchors);
}

std::optional<StoredPredictor> read_predictor(RecordReader& reader) {
  std::optional<Index> views;
  reader.field("predictor.views", views);
  if (!views) return std::nullopt;
  require<FormatError>(*views > 0 && *views <= most_scorers, "the model is damaged: it has ",
                       *views, " views");
  StoredPredictor stored;
  stored.predictor.scorers.resize(*views);
  stored.anchors.resize(*views);
  predictor_records(reader, stored.predictor, stored.anchors);
  return stored;
}

void restore_predictor(const Context& context, StoredPredictor stored, Model::State& state) {
  prediction::Predictor& predictor = stored.predictor;
  const PredictorInfo& info = predictor.info;
  const Matrix& unused = state.mapping.weights;
  require(unused.rows == 0 && unused.cols == 0 && unused.values.empty() &&
              state.mapping.columns.empty() && state.eigenvectors.rows == 0,
          "it is both a predictor and an embedding");
  prediction::check_predictor_options(info.options);
  const std::vector<Index>& columns = predictor.columns.used;
  require(
      is_increasing(columns) && columns.front() >= 0 && columns.back() < state.mapping.n_features,
      "the predictor's columns are not features in order");
  const ClassNames& domains = info.domain_names;
  require(is_increasing(info.domains) && domains.kind <= ClassNames::Kind::timedelta64 &&
              (domains.names.empty() || domains.names.size() == info.domains.size()),
          "the domains are not in order, or do not match their names");
  const MatrixView intercepts = checked_view(context, predictor.intercepts, "the intercepts");
  require(intercepts.rows == length(info.domains) + 1, "the intercepts do not match the domains");
  require(!info.classifies || length(state.class_names.names) == intercepts.cols,
          "the intercepts do not match the classes");
  for (Index v = 0; v < length(stored.anchors); ++v) {
    check_scorer(context, predictor, predictor.scorers[v]);
    restore_anchors(context, stored.anchors[v], predictor.scorers[v].mapping);
  }
  state.predictor = std::make_shared<const prediction::Predictor>(std::move(predictor));
}

}  // namespace tcakit
