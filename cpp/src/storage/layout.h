#pragma once

// The fields of a model, by name; docs/model-file.md lists the same. Files outlive releases, so a
// name keeps its meaning for good. A new field needs no new version: older files lack it, and it
// keeps its default.

#include "model/state.h"
#include "predict/predictor.h"
#include "storage/records.h"

namespace tcakit {

// The rows that a mapping's kernel is taken with.
struct StoredAnchors {
  enum class Precision : std::uint8_t { none, float64, float32 };
  Precision precision = Precision::none;
  bool is_sparse = false;
  std::vector<Entry> centre;
  Matrix dense;
  SparseMatrix sparse;
};

// One member of each item of a list. The first member that is read sets the list's length.
template <class Archive, class List, class Item, class T>
void member_field(Archive& archive, const std::string& name, List& items, T Item::* member) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*member);
  archive.field(name, values);
  if constexpr (std::is_same_v<Archive, RecordReader>) {
    if (items.empty()) items.resize(values.size());
    require<FormatError>(items.size() == values.size(), "the model is damaged: ", name,
                         " has the wrong length");
    for (std::size_t i = 0; i < values.size(); ++i) items[i].*member = values[i];
  }
}

template <class Archive, class M>
void matrix_field(Archive& archive, const std::string& name, M& matrix) {
  if (std::is_same_v<Archive, RecordWriter> && matrix.rows == 0) return;
  archive.field(name + ".rows", matrix.rows);
  archive.field(name + ".cols", matrix.cols);
  archive.field(name + ".values", matrix.values);
}

template <class Archive, class O>
void option_records(Archive& archive, O& options) {
  for_each_option([&](const char* name, auto member, Range) {
    archive.field(text("options.", name), options.*member);
  });
  archive.field("options.kernel", options.kernel.type);
  archive.field("options.gamma", options.kernel.gamma);
  archive.field("options.degree", options.kernel.degree);
  archive.field("options.coef0", options.kernel.coef0);
}

template <class Archive, class R>
void report_records(Archive& archive, R& report) {
  using Phase = std::pair<std::string, double>;
  archive.field("report.route", report.route);
  archive.field("report.isa", report.isa);
  archive.field("report.threads", report.threads);
  archive.field("report.passes", report.passes);
  archive.field("report.solves", report.solves);
  archive.field("report.residual", report.residual);
  archive.field("report.converged", report.converged);
  archive.field("report.stored_fraction", report.stored_fraction);
  archive.field("report.approximation_error", report.approximation_error);
  archive.field("report.neighbor_recall", report.neighbor_recall);
  archive.field("report.adaptation", report.adaptation);
  if (report.adaptation) archive.field("report.adaptation_reason", report.adaptation_reason);
  member_field(archive, "report.hypotheses", report.hypotheses, &Hypothesis::name);
  member_field(archive, "report.hypothesis_weights", report.hypotheses, &Hypothesis::weight);
  member_field(archive, "report.phases", report.seconds, &Phase::first);
  member_field(archive, "report.seconds", report.seconds, &Phase::second);
  member_field(archive, "report.warning_kinds", report.warnings, &Warning::kind);
  member_field(archive, "report.warnings", report.warnings, &Warning::message);
}

// The mapping's kernel has the type, degree and coef0 of the options.
template <class Archive, class M>
void mapping_records(Archive& archive, const std::string& name, M& mapping,
                     StoredAnchors& anchors) {
  archive.field(name + ".n_features", mapping.n_features);
  archive.field(name + ".gamma", mapping.kernel.gamma);
  archive.field(name + ".columns", mapping.columns);
  matrix_field(archive, name + ".weights", mapping.weights);
  archive.field(name + ".precision", anchors.precision);
  archive.field(name + ".sparse", anchors.is_sparse);
  member_field(archive, name + ".centre.columns", anchors.centre, &Entry::column);
  member_field(archive, name + ".centre.values", anchors.centre, &Entry::value);
  if (anchors.is_sparse) {
    archive.field(name + ".anchors.offsets", anchors.sparse.offsets);
    archive.field(name + ".anchors.columns", anchors.sparse.columns);
    matrix_field(archive, name + ".anchors", anchors.sparse);
  } else {
    matrix_field(archive, name + ".anchors", anchors.dense);
  }
}

template <class Archive, class State>
void model_records(Archive& archive, State& state, StoredAnchors& anchors) {
  option_records(archive, state.options);
  report_records(archive, state.report);
  archive.field("feature_names", state.feature_names);
  archive.field("column_labels", state.column_labels);
  archive.field("class_names", state.class_names.names);
  archive.field("class_kind", state.class_names.kind);
  matrix_field(archive, "class_shares", state.class_shares);
  archive.field("clusters.rows", state.clusters.rows);
  archive.field("clusters.labels", state.clusters.labels);
  archive.field("eigenvalues", state.eigenvalues);
  matrix_field(archive, "eigenvectors", state.eigenvectors);
  mapping_records(archive, "mapping", state.mapping, anchors);
}

// A mapping on its way to a file and back. What was read is refused with InvalidArgument.

StoredAnchors anchors_of(const Mapping& mapping);

// The matrix, once it is known to match its shape and to be finite.
MatrixView checked_view(const Context& context, const Matrix& matrix, const char* name);
MatrixView checked_view(const Context& context, const SparseMatrix& matrix, const char* name);

// Gives the mapping its anchors, after checking them against its weights.
void restore_anchors(const Context& context, const StoredAnchors& anchors, Mapping& mapping);

// A predictor's records, which docs/model-file.md lists too. Their names keep their meaning for
// good.

void write_predictor(RecordWriter& writer, const prediction::Predictor& predictor);

// Null if the records are an embedding's. What was read is refused with InvalidArgument.
std::shared_ptr<const prediction::Predictor> read_predictor(const Context& context,
                                                            RecordReader& reader,
                                                            const Model::State& state);

// A corrector, or the atlases of LocalTCA. The state must have its mapping.
void write_corrections(RecordWriter& writer, const Model::State& state);
void read_corrections(const Context& context, RecordReader& reader, Model::State& state);

// The parts and heads of a predictor that release 0.1.0 stored, as so many views.
void read_views(const Context& context, RecordReader& reader, Index views,
                prediction::Predictor& predictor);

// These refuse what a damaged file holds, with InvalidArgument.
std::shared_ptr<const prediction::KernelBasis> checked_basis(const Context& context,
                                                             KernelType type, double gamma,
                                                             OwnedRows landmarks);
void check_predictor(const prediction::Predictor& predictor, const Model::State& state);

}  // namespace tcakit
