#pragma once

// The fields of a model's payload, in order; docs/model-file.md lists the same. Files outlive
// releases: a change here needs a new format version, and this layout must stay readable.

#include "model/state.h"
#include "storage/archive.h"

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

template <class Archive, class... Values>
void each_field(Archive& archive, Values&... values) {
  (archive.field(values), ...);
}

template <class Archive, class M>
void matrix_fields(Archive& archive, M& matrix) {
  each_field(archive, matrix.rows, matrix.cols);
  fields(archive, matrix.values);
}

template <class Archive, class O>
void option_fields(Archive& archive, O& o) {
  each_field(archive, o.method, o.n_components, o.kernel.type, o.kernel.gamma, o.kernel.degree,
             o.kernel.coef0, o.mu, o.scaling, o.n_landmarks, o.max_memory, o.tol, o.max_passes,
             o.seed, o.label_weight, o.graph_weight, o.n_neighbors, o.sigma, o.max_iter, o.balance);
}

template <class Archive, class R>
void report_fields(Archive& archive, R& r) {
  fields(archive, r.route);
  fields(archive, r.isa);
  each_field(archive, r.threads, r.passes, r.solves, r.residual, r.converged, r.stored_fraction,
             r.approximation_error);
  archive.list(r.seconds, [&](auto& phase) {
    fields(archive, phase.first);
    archive.field(phase.second);
  });
  archive.list(r.warnings, [&](auto& warning) {
    archive.field(warning.kind);
    fields(archive, warning.message);
  });
}

template <class Archive, class State>
void model_fields(Archive& archive, State& state, StoredAnchors& anchors) {
  option_fields(archive, state.options);
  report_fields(archive, state.report);
  archive.list(state.feature_names, [&](auto& name) { fields(archive, name); });
  each_field(archive, state.mapping.n_features, state.mapping.kernel.gamma);
  fields(archive, state.eigenvalues);
  matrix_fields(archive, state.mapping.weights);
  matrix_fields(archive, state.eigenvectors);

  archive.field(anchors.precision);
  if (anchors.precision == StoredAnchors::Precision::none) return;
  archive.field(anchors.is_sparse);
  archive.list(anchors.centre,
               [&](auto& entry) { each_field(archive, entry.column, entry.value); });
  if (anchors.is_sparse) {
    matrix_fields(archive, anchors.sparse);
    fields(archive, anchors.sparse.columns);
    fields(archive, anchors.sparse.offsets);
  } else {
    matrix_fields(archive, anchors.dense);
  }
}

}  // namespace tcakit
