#include "predict/rescaling.h"

#include "base/columns.h"

namespace tcakit::prediction {

Index Columns::block_rows() const {
  // A block gives every thread a tile of rows, unless that would take more than about 8 MB.
  constexpr Index fewest_rows = 16, most_values = 1 << 20;
  return mostly_zero ? most_block_rows
                     : std::clamp(most_values / count(), fewest_rows, most_block_rows);
}

Block::Block(const Context& context, const Columns& columns, const Rows& rows)
    : is_sparse_(columns.mostly_zero) {
  if (is_sparse_) {
    sparse_ = take_columns(context, rows, columns.used);
    return;
  }
  dense_ = Matrix(rows.count(), columns.count());
  RowVec whole(rows.sparse() ? 0 : rows.cols());
  for (Index i = 0; i < rows.count(); ++i) {
    if (rows.sparse()) {
      const SparseMatrix row = take_columns(context, rows.slice(i, 1), columns.used);
      Rows(row).read(0, &dense_(i, 0));
    } else {
      rows.read(i, whole.data());
      for (Index j = 0; j < columns.count(); ++j) dense_(i, j) = whole(columns.used[j]);
    }
  }
}

Block::Block(const Context& context, const Columns& columns, const Rows& rows,
             const Rescaling& rescaling, const std::int32_t* domains)
    : Block(context, columns, rows) {
  for (Index i = 0; i < rows.count(); ++i) {
    const Index domain = rescaling.factors.rows == 1 ? 0 : domains[i];
    if (is_sparse_) {
      for (std::int64_t e = sparse_.offsets[i]; e < sparse_.offsets[i + 1]; ++e) {
        sparse_.values[e] *= rescaling.factors(domain, sparse_.columns[e]);
      }
    } else {
      auto row = as_eigen(dense_).row(i);
      row = (row - as_eigen(rescaling.centres).row(domain))
                .cwiseProduct(as_eigen(rescaling.factors).row(domain));
    }
  }
}

}  // namespace tcakit::prediction
