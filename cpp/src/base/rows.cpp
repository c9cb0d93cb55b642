#include "base/rows.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

template <class Visit>
void with_values(const MatrixView& view, const Visit& visit) {
  switch (view.scalar) {
    case Scalar::float64: return visit(static_cast<const double*>(view.values));
    case Scalar::float32: return visit(static_cast<const float*>(view.values));
    case Scalar::uint8: return visit(static_cast<const std::uint8_t*>(view.values));
    case Scalar::int16: return visit(static_cast<const std::int16_t*>(view.values));
    case Scalar::int32: return visit(static_cast<const std::int32_t*>(view.values));
    case Scalar::int64: return visit(static_cast<const std::int64_t*>(view.values));
  }
}

// Calls visit(column, value) for each stored value of a row.
template <class Visit>
void for_each_stored(const MatrixView& view, Index row, const Visit& visit) {
  with_values(view, [&](const auto* values) {
    if (view.sparse()) {
      const Index end = index_at(view, view.offsets, row + 1);
      for (Index e = index_at(view, view.offsets, row); e < end; ++e) {
        visit(index_at(view, view.columns, e), static_cast<double>(values[e]));
      }
    } else {
      for (Index j = 0; j < view.cols; ++j) {
        visit(j, static_cast<double>(values[row * view.row_stride + j * view.col_stride]));
      }
    }
  });
}

template <class Values>
void scale_to_unit_length(Values values) {
  const double norm = values.stableNorm();
  if (norm > 0) values /= norm;
}

}  // namespace

Rows Rows::slice(Index first, Index count) const {
  Rows rows = *this;
  rows.first_ += first;
  rows.count_ = count;
  return rows;
}

Rows Rows::select(Span<Index> indices) const {
  if (selection_ != nullptr || first_ != 0) return select_owned({indices.begin(), indices.end()});
  Rows rows = *this;
  rows.selection_ = indices.data;
  rows.count_ = indices.size;
  return rows;
}

Rows Rows::select_owned(std::vector<Index> indices) const {
  for (Index& row : indices) row = selection_ != nullptr ? selection_[first_ + row] : first_ + row;
  Rows rows = *this;
  rows.first_ = 0;
  rows.count_ = length(indices);
  rows.owned_selection_ = std::make_shared<const std::vector<Index>>(std::move(indices));
  rows.selection_ = rows.owned_selection_->data();
  return rows;
}

Rows Rows::with_precision(bool single) const {
  Rows rows = *this;
  rows.single_precision_ = single;
  return rows;
}

Rows Rows::unit_length(bool wanted) const {
  Rows rows = *this;
  rows.unit_length_ = wanted;
  return rows;
}

Index Rows::stored_values() const {
  const auto stored = [](const MatrixView& view) {
    return view.sparse() ? index_at(view, view.offsets, view.rows) : view.rows * view.cols;
  };
  return stored(view_) + stored(lower_);
}

std::pair<const MatrixView*, Index> Rows::locate(Index row) const {
  const Index at = selection_ != nullptr ? selection_[first_ + row] : first_ + row;
  return at < view_.rows ? std::pair(&view_, at) : std::pair(&lower_, at - view_.rows);
}

void Rows::read_part(Index row, Index first_col, Index cols, double* out) const {
  const auto place = locate(row);
  const MatrixView& view = *place.first;
  with_values(view, [&](const auto* values) {
    const Index step = view.col_stride;
    const auto* const from = values + place.second * view.row_stride + first_col * step;
    for (Index j = 0; j < cols; ++j) out[j] = static_cast<double>(from[j * step]);
  });
}

void Rows::read(Index row, double* out) const {
  const auto [view, at] = locate(row);
  if (view->sparse()) {
    std::fill_n(out, cols(), 0.0);
    for_each_stored(*view, at, [out](Index column, double value) { out[column] = value; });
  } else {
    read_part(row, 0, cols(), out);
  }
  if (unit_length_) scale_to_unit_length(Eigen::Map<Vec>(out, cols()));
}

void Rows::read(Index first, MatRef out) const {
  for (Index i = 0; i < out.rows(); ++i) read(first + i, out.row(i).data());
}

void Rows::read(Index row, std::vector<Entry>& out) const {
  out.clear();
  const auto [view, at] = locate(row);
  for_each_stored(*view, at, [&out](Index column, double value) {
    if (value != 0) out.push_back({column, value});
  });
  if (!unit_length_) return;
  Vec values(length(out));
  for (Index e = 0; e < values.size(); ++e) values(e) = out[e].value;
  scale_to_unit_length(Eigen::Map<Vec>(values.data(), values.size()));
  for (Index e = 0; e < values.size(); ++e) out[e].value = values(e);
}

Mat Rows::to_dense(const Context& context) const {
  Mat dense(count(), cols());
  parallel_rows(context, count(), cols(), [&](Index i) { read(i, dense.row(i).data()); });
  return dense;
}

SparseMatrix Rows::to_sparse(const Context& context) const {
  SparseMatrix matrix;
  matrix.rows = count();
  matrix.cols = cols();
  std::vector<Entry> entries;
  for (Index i = 0; i < count(); ++i) {
    context.poll();
    read(i, entries);
    append_row(matrix, entries);
  }
  return matrix;
}

OwnedRows::OwnedRows(const Context& context, const Rows& rows, bool sparse) {
  if (sparse) {
    sparse_ = rows.to_sparse(context);
  } else {
    dense_ = Matrix(rows.count(), rows.cols());
    rows.read(0, as_eigen(dense_));
  }
}

void append_row(SparseMatrix& matrix, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    matrix.columns.push_back(entry.column);
    matrix.values.push_back(entry.value);
  }
  matrix.offsets.push_back(length(matrix.values));
}

std::vector<Index> used_columns(const Context& context, const Rows& rows) {
  std::vector<Index> columns;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    for (const Entry& entry : entries) columns.push_back(entry.column);
  }
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  columns.shrink_to_fit();
  return columns;
}

SparseMatrix take_columns(const Context& context, const Rows& rows, Span<Index> columns) {
  SparseMatrix taken;
  taken.rows = rows.count();
  taken.cols = columns.size;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    const Index* place = columns.begin();
    for (const Entry& entry : entries) {
      place = std::lower_bound(place, columns.end(), entry.column);
      if (place == columns.end() || *place != entry.column) continue;
      taken.columns.push_back(place - columns.begin());
      taken.values.push_back(entry.value);
    }
    taken.offsets.push_back(length(taken.values));
  }
  return taken;
}

}  // namespace tcakit
