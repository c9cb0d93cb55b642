// Release 0.1.0 stored a predictor as views, each with a row of centres and factors for every
// domain.

#include "storage/layout.h"

namespace tcakit {
namespace {

// The anchors were stored with a centre taken off.
OwnedRows landmarks_of(const Context& context, const StoredAnchors& anchors) {
  if (anchors.precision == StoredAnchors::Precision::none) return {};
  const Rows rows(anchors.is_sparse ? checked_view(context, anchors.sparse, "the rows")
                                    : checked_view(context, anchors.dense, "the rows"));
  SparseMatrix whole{rows.count(), rows.cols(), {0}, {}, {}};
  std::vector<Entry> entries, sum;
  for (Index i = 0; i < rows.count(); ++i) {
    rows.read(i, entries);
    sum.clear();
    merge_entries(entries, anchors.centre,
                  [&](Index j, double a, double b) { sum.push_back({j, a + b}); });
    append_row(whole, sum);
  }
  checked_view(context, whole, "the rows");
  if (anchors.is_sparse) return OwnedRows(std::move(whole));
  return OwnedRows(to_matrix(Rows(whole).to_dense(context)));
}

}  // namespace

void read_views(const Context& context, RecordReader& reader, Index views,
                prediction::Predictor& predictor) {
  prediction::OutputGroup& part = predictor.parts.emplace_back();
  std::vector<Index> columns;
  Matrix intercepts;
  reader.field("predictor.columns", columns);
  reader.field("predictor.mostly_zero", part.encoding.mostly_zero);
  matrix_field(reader, "predictor.intercepts", intercepts);
  for (const Index column : columns) part.encoding.features.push_back({column});
  predictor.info.n_outputs = checked_view(context, intercepts, "the intercepts").cols;
  predictor.head_of = positions(intercepts.rows);
  for (Index d = 0; d < intercepts.rows; ++d)
    part.heads.push_back({as_eigen(intercepts).row(d), {}});

  for (Index v = 0; v < views; ++v) {
    const std::string name = text("predictor.view", v);
    Matrix centres, factors;
    Mapping stored;
    StoredAnchors anchors;
    matrix_field(reader, name + ".centres", centres);
    matrix_field(reader, name + ".factors", factors);
    reader.field(name + ".kernel", stored.kernel.type);
    mapping_records(reader, name, stored, anchors);
    checked_view(context, factors, "the factors");
    if (part.encoding.mostly_zero) centres = Matrix(factors.rows, factors.cols);
    require(checked_view(context, centres, "the centres").rows == factors.rows &&
                (factors.rows == 1 || factors.rows == intercepts.rows),
            "the factors do not match the centres and domains");
    const auto basis = checked_basis(context, stored.kernel.type, stored.kernel.gamma.value_or(1),
                                     landmarks_of(context, anchors));
    checked_view(context, stored.weights, "the weights");
    const RowVec no_bound = RowVec::Constant(factors.cols, HUGE_VAL);
    std::shared_ptr<const prediction::ColumnScaling> scaling;
    for (Index d = 0; d < intercepts.rows; ++d) {
      if (d < factors.rows) {
        scaling = std::make_shared<const prediction::ColumnScaling>(prediction::ColumnScaling{
            -no_bound, no_bound, as_eigen(centres).row(d), as_eigen(factors).row(d)});
      }
      part.heads[d].terms.push_back({basis, scaling, basis->mapping(as_eigen(stored.weights))});
    }
  }
}

}  // namespace tcakit
