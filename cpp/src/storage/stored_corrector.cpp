// The records of a corrector and of LocalTCA's atlases, which docs/model-file.md lists too.

#include "correct/corrector.h"
#include "storage/layout.h"

namespace tcakit {
namespace {

// An Eigen matrix or row, whose shape follows from what was stored or read before it.
template <class Archive, class Values>
void shaped_field(Archive& archive, const std::string& name, Values& values, Index rows,
                  Index cols) {
  std::vector<double> flat(values.data(), values.data() + values.size());
  archive.field(name, flat);
  if constexpr (std::is_same_v<Archive, RecordReader>) {
    require(rows >= 0 && cols >= 0 && real(rows) * real(cols) == real(length(flat)), name,
            " has the wrong size");
    values = Eigen::Map<const Mat>(flat.data(), rows, cols);
    require(values.allFinite(), name, " is not finite");
  }
}

template <class Archive>
void levels_field(Archive& archive, const std::string& name,
                  std::map<Index, std::vector<std::string>>& levels, Index cols) {
  std::vector<Index> columns;
  columns.reserve(levels.size());
  for (const auto& category : levels) columns.push_back(category.first);
  archive.field(name, columns);
  for (const Index j : columns) {
    archive.field(text(name, j), levels[j]);
    require(j >= 0 && j < cols && !levels[j].empty(), name, " is out of range");
  }
}

template <class Archive>
void atlas_records(Archive& archive, const std::string& name, Atlas& atlas, Index cols,
                   bool joined) {
  archive.field(name + ".sizes", atlas.sizes);
  Index clusters = 0;
  for (const Index size : atlas.sizes) {
    require(size > 0 && size < 1000, name, " has a round of no usual size");
    clusters += size;
  }
  if (clusters == 0) return;
  shaped_field(archive, name + ".origin", atlas.origin, 1, cols);
  shaped_field(archive, name + ".centres", atlas.centres, clusters, cols);
  shaped_field(archive, name + ".means", atlas.means, clusters, cols);
  shaped_field(archive, name + ".shares", atlas.shares, 1, clusters);
  if (!joined) return;
  shaped_field(archive, name + ".own_origin", atlas.own_origin, 1, cols);
  shaped_field(archive, name + ".moves", atlas.moves, clusters, cols);
}

template <class Archive>
void atlas_records(Archive& archive, Atlas& of_columns, Atlas& of_embedding,
                   const Mapping& mapping) {
  std::optional<bool> joined;
  if (of_embedding.moves.size() > 0) joined = true;
  archive.field("atlas.joined", joined);
  atlas_records(archive, "atlas.columns", of_columns, mapping.n_features, joined.has_value());
  atlas_records(archive, "atlas.embedding", of_embedding, mapping.weights.cols, joined.has_value());
}

template <class Archive>
void corrector_records(Archive& archive, correction::Corrector& corrector,
                       std::vector<std::uint8_t>& judge, Index cols) {
  CorrectorInfo& info = corrector.info;
  CorrectorOptions& options = info.options;
  Index covariates = length(corrector.design.levels), classes = corrector.class_counts.size(),
        filter = corrector.filters.cols();
  archive.field("options.corrector.reference", options.reference);
  archive.field("options.corrector.shift", options.shift);
  archive.field("options.corrector.seed", options.seed);
  archive.field("corrector.domain_names", info.domain_names.names);
  archive.field("corrector.domain_kind", info.domain_names.kind);
  archive.field("corrector.columns", info.columns);
  archive.field("corrector.usual_row", corrector.usual_row);
  archive.field("corrector.n_covariates", covariates);
  archive.field("corrector.n_classes", classes);
  archive.field("corrector.filter_width", filter);
  archive.field("corrector.covariate_names", options.covariate_names);
  archive.field("corrector.judge", judge);
  levels_field(archive, "corrector.levels", info.levels, cols);
  levels_field(archive, "corrector.covariate_levels", options.covariate_levels, covariates);
  matrix_field(archive, "corrector.offsets", info.offsets);
  matrix_field(archive, "corrector.gains", info.gains);
  const correction::CovariateDesign design = correction::design_of(options, covariates);
  corrector.design.levels = design.levels;
  shaped_field(archive, "corrector.covariate_origin", corrector.design.origin, 1,
               design.origin.size());
  shaped_field(archive, "corrector.slopes", corrector.slopes, design.origin.size(), cols);
  shaped_field(archive, "corrector.centres", corrector.centres, info.offsets.rows, cols);
  shaped_field(archive, "corrector.means", corrector.reference.means, classes, cols);
  shaped_field(archive, "corrector.variances", corrector.reference.variances, classes, cols);
  shaped_field(archive, "corrector.class_counts", corrector.class_counts, 1, classes);
  shaped_field(archive, "corrector.ranges", corrector.ranges, 1, cols);
  shaped_field(archive, "corrector.filters", corrector.filters, length(info.columns), filter);
  require(filter % 2 == 1 || filter == 0, "a filter has no middle");
}

void check_corrector(const Context& context, const correction::Corrector& corrector, Index cols) {
  const CorrectorInfo& info = corrector.info;
  const Index rows = checked_view(context, info.offsets, "the offsets").rows,
              domains = length(info.domains);
  require(info.offsets.cols == cols && info.gains.cols == cols &&
              checked_view(context, info.gains, "the gains").rows == rows && rows >= domains &&
              corrector.usual_row < rows,
          "the offsets and gains do not match the domains");
  require((info.domain_names.names.empty() || length(info.domain_names.names) == domains) &&
              std::is_sorted(info.domains.begin(), info.domains.end()) &&
              info.domain_names.kind <= ClassNames::Kind::timedelta64 &&
              info.options.shift <= Shift::population,
          "the domains or the shift are out of range");
  for (const Index j : info.columns)
    require(j >= 0 && j < cols, "a corrected column is out of range");
  const Index classes = (corrector.class_counts.array() > 0).count();
  const PredictorInfo* judge = corrector.judge ? corrector.judge->predictor() : nullptr;
  require(classes > 0 && (!corrector.judge || (judge != nullptr && (!judge->classifies ||
                                                                    judge->n_outputs == classes))),
          "the judge does not match the classes");
}

}  // namespace

void write_corrections(RecordWriter& writer, const Model::State& state) {
  Atlas of_columns = state.of_columns, of_embedding = state.of_embedding;
  atlas_records(writer, of_columns, of_embedding, state.mapping);
  if (!state.corrector) return;
  correction::Corrector corrector = *state.corrector;
  const std::string bytes = corrector.judge ? corrector.judge->to_bytes() : "";
  std::vector<std::uint8_t> judge(bytes.begin(), bytes.end());
  writer.field("corrector.domains", corrector.info.domains);
  corrector_records(writer, corrector, judge, state.mapping.n_features);
}

void read_corrections(const Context& context, RecordReader& reader, Model::State& state) {
  atlas_records(reader, state.of_columns, state.of_embedding, state.mapping);
  auto corrector = std::make_shared<correction::Corrector>();
  reader.field("corrector.domains", corrector->info.domains);
  if (corrector->info.domains.empty()) return;
  std::vector<std::uint8_t> judge;
  corrector_records(reader, *corrector, judge, state.mapping.n_features);
  const std::string bytes(judge.begin(), judge.end());
  // Otherwise a file could nest models until the stack ran out.
  require(!state.predictor && bytes.find("corrector.domains") == std::string::npos,
          "the judge is no predictor");
  if (!bytes.empty()) corrector->judge = Model::from_bytes(bytes);
  check_corrector(context, *corrector, state.mapping.n_features);
  state.corrector = std::move(corrector);
}

}  // namespace tcakit
