#pragma once

// The rows as a predictor's kernel sees them.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/rows.h"
#include "population/message.h"

namespace tcakit::prediction {

// The columns that a predictor reads: those that varied in its fit.
struct Columns {
  std::vector<Index> used;
  // Such rows are held sparse and never centred. The values decide this, not their storage, so
  // that a sparse matrix and its dense copy give the same model.
  bool mostly_zero = false;

  void fields(Message& message) { message(used, mostly_zero); }
  Index count() const { return length(used); }
  // How many rows to rescale at a time.
  Index block_rows() const;
  static constexpr Index most_block_rows = 1024;
};

// x ↦ (x − centre) ∘ factor. There is one row of each for all domains, or a row for each domain and
// a last one for target rows of no named domain. Mostly zero columns have no centres.
struct Rescaling {
  Matrix centres, factors;

  void fields(Message& message) { message(centres, factors); }
};

// A copy of some rows' used columns.
class Block {
 public:
  Block() = default;
  Block(const Context& context, const Columns& columns, const Rows& rows);
  // `domains` has an entry for each row.
  Block(const Context& context, const Columns& columns, const Rows& rows,
        const Rescaling& rescaling, const std::int32_t* domains);

  void fields(Message& message) { message(is_sparse_, dense_, sparse_); }
  Rows rows() const { return Rows(is_sparse_ ? MatrixView(sparse_) : MatrixView(dense_)); }
  const Matrix& dense() const { return dense_; }

 private:
  bool is_sparse_ = false;
  Matrix dense_;
  SparseMatrix sparse_;
};

// Runs body(first, size) over a range in blocks, between which the caller may cancel.
template <class Body>
void for_each_block(const Context& context, Index begin, Index count, Index block,
                    const Body& body) {
  for (Index done = 0; done < count; done += block) {
    context.poll();
    body(begin + done, std::min(block, count - done));
  }
}

}  // namespace tcakit::prediction
