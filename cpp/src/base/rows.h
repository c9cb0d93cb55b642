#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

struct Entry {
  Index column;
  double value;
};

// Reads the caller's matrix as rows of doubles, whatever its type and layout.
class Rows {
 public:
  explicit Rows(const MatrixView& view) : view_(view), count_(view.rows) {}
  // The rows of `upper`, then those of `lower`.
  Rows(const MatrixView& upper, const MatrixView& lower)
      : view_(upper), lower_(lower), count_(upper.rows + lower.rows) {}

  Rows slice(Index first, Index count) const;
  // The list must outlive the result.
  Rows select(Span<Index> indices) const;
  Rows select_owned(std::vector<Index> indices) const;
  // For a copy in doubles of rows that may have held fewer digits.
  Rows with_precision(bool single) const;
  // Each row is read scaled to length 1, or as zeros.
  Rows unit_length(bool wanted = true) const;

  Index count() const { return count_; }
  Index cols() const { return view_.cols; }
  bool sparse() const { return view_.sparse(); }
  bool all_dense() const { return !view_.sparse() && !lower_.sparse(); }
  bool single_precision() const { return single_precision_; }
  Index stored_values() const;
  // A row's position in the matrix that holds it.
  Index place(Index row) const { return locate(row).second; }

  void read(Index row, double* out) const;
  void read(Index first, MatRef out) const;
  // For dense rows, and with no scaling to unit length.
  void read_part(Index row, Index first_col, Index cols, double* out) const;
  // The non-zero entries, in order of column.
  void read(Index row, std::vector<Entry>& out) const;

  Mat to_dense(const Context& context) const;
  SparseMatrix to_sparse(const Context& context) const;

 private:
  std::pair<const MatrixView*, Index> locate(Index row) const;

  MatrixView view_;
  MatrixView lower_;
  Index first_ = 0;
  Index count_;
  const Index* selection_ = nullptr;
  std::shared_ptr<const std::vector<Index>> owned_selection_;
  bool unit_length_ = false;
  bool single_precision_ = view_.scalar == Scalar::float32;
};

// A copy of some rows, dense or sparse.
class OwnedRows {
 public:
  OwnedRows() = default;
  explicit OwnedRows(Matrix dense) : dense_(std::move(dense)) {}
  explicit OwnedRows(SparseMatrix sparse) : sparse_(std::move(sparse)) {}
  OwnedRows(const Context& context, const Rows& rows, bool sparse);

  MatrixView view() const { return sparse_.cols > 0 ? MatrixView(sparse_) : MatrixView(dense_); }
  Rows rows() const { return Rows(view()); }
  // One of the two is empty.
  const SparseMatrix& sparse() const { return sparse_; }
  SparseMatrix& sparse() { return sparse_; }
  const Matrix& dense() const { return dense_; }
  Matrix& dense() { return dense_; }

  template <class Message>
  void fields(Message& message) {
    message(dense_, sparse_);
  }
  static double bytes(const Rows& rows) {
    return real(rows.sparse() ? 32 * rows.stored_values() + 16 * rows.count()
                              : 8 * rows.count() * rows.cols());
  }

 private:
  Matrix dense_;
  SparseMatrix sparse_;
};

void append_row(SparseMatrix& matrix, const std::vector<Entry>& entries);

// Element i of a CSR view's offsets or columns.
inline Index index_at(const MatrixView& view, const void* array, Index i) {
  return view.index_scalar == Scalar::int32 ? static_cast<const std::int32_t*>(array)[i]
                                            : static_cast<const std::int64_t*>(array)[i];
}

// Calls visit(column, a, b) for each column that either sorted list holds; the other gives 0.
template <class Visit>
void merge_entries(const std::vector<Entry>& a, const std::vector<Entry>& b, const Visit& visit) {
  auto left = a.begin();
  auto right = b.begin();
  while (left != a.end() || right != b.end()) {
    const bool from_left = right == b.end() || (left != a.end() && left->column <= right->column);
    const bool from_right = left == a.end() || (right != b.end() && right->column <= left->column);
    visit(from_left ? left->column : right->column, from_left ? left->value : 0.0,
          from_right ? right->value : 0.0);
    if (from_left) ++left;
    if (from_right) ++right;
  }
}

// Work on some of a matrix's columns, so that a very wide sparse one costs only what it stores.

// The columns that hold a non-zero value, in increasing order.
std::vector<Index> used_columns(const Context& context, const Rows& rows);

// The listed columns, which must be in increasing order, numbered from 0.
SparseMatrix take_columns(const Context& context, const Rows& rows, Span<Index> columns);

}  // namespace tcakit
