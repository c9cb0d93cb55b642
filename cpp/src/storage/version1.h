#pragma once

// The payload of a version 1 file: these fields in this order. It is only read, and never changes.

#include "storage/layout.h"

namespace tcakit::version1 {

template <class... Values>
void each_field(Reader& archive, Values&... values) {
  (archive.field(values), ...);
}

template <class M>
void matrix_fields(Reader& archive, M& matrix) {
  each_field(archive, matrix.rows, matrix.cols);
  fields(archive, matrix.values);
}

inline void option_fields(Reader& archive, Options& o) {
  each_field(archive, o.method, o.n_components, o.kernel.type, o.kernel.gamma, o.kernel.degree,
             o.kernel.coef0, o.mu, o.scaling, o.n_landmarks, o.max_memory, o.tol, o.max_passes,
             o.seed, o.label_weight, o.graph_weight, o.n_neighbors, o.sigma, o.max_iter, o.balance);
  o.estimate_shares = false;  // That release knew no class shares.
}

inline void report_fields(Reader& archive, Report& r) {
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

inline void model_fields(Reader& archive, Model::State& state, StoredAnchors& anchors) {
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

}  // namespace tcakit::version1
