#include "base/input.h"

#include <mutex>

#include "base/parallel.h"

namespace tcakit {
namespace {

void check_csr(const MatrixView& view, const char* name) {
  require(index_at(view, view.offsets, 0) == 0, name, "'s row offsets must start at 0");
  for (Index i = 0; i < view.rows; ++i) {
    require(index_at(view, view.offsets, i) <= index_at(view, view.offsets, i + 1), name,
            "'s row offsets decrease at row ", i);
  }
  for (Index i = 0; i < view.rows; ++i) {
    Index previous = -1;
    for (Index e = index_at(view, view.offsets, i); e < index_at(view, view.offsets, i + 1); ++e) {
      const Index column = index_at(view, view.columns, e);
      require(previous < column && column < view.cols, name, " has column ", column, " in row ", i,
              "; a row's columns must increase, from 0 to ", view.cols - 1);
      previous = column;
    }
  }
}

// x · 0 is NaN exactly when x is not finite.
bool all_finite(const Rows& rows, Index row, Vec& dense, std::vector<Entry>& entries) {
  if (!rows.sparse()) {
    rows.read(row, dense.data());
    if ((dense * 0.0).sum() == 0) return true;
  }
  rows.read(row, entries);
  return std::all_of(entries.begin(), entries.end(),
                     [&](const Entry& entry) { return std::isfinite(entry.value); });
}

}  // namespace

void check_layout(const MatrixView& view, const char* name) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  require(view.rows > 0 && view.cols > 0, name, " has shape (", view.rows, ", ", view.cols,
          "); it needs at least one row and one column");
  require(view.cols <= most, name, " has ", view.cols, " columns; the limit is ", most);
  if (view.sparse()) {
    check_csr(view, name);
  } else {
    require(view.values != nullptr, name, " points to no data");
  }
}

void check_matrix(const Context& context, const MatrixView& view, const char* name,
                  Missing missing) {
  check_layout(view, name);
  if (missing == Missing::allowed ||
      (view.scalar != Scalar::float64 && view.scalar != Scalar::float32))
    return;

  const Rows rows(view);
  std::mutex mutex;
  Index first_bad = view.rows;
  const Index block = 16 * rows_per_task(rows.stored_values() / view.rows);
  parallel_blocks(context, view.rows, block, [&](Index first, Index size, int) {
    Vec dense(view.sparse() ? 0 : view.cols);
    std::vector<Entry> entries;
    for (Index i = first; i < first + size; ++i) {
      if (all_finite(rows, i, dense, entries)) continue;
      const std::lock_guard<std::mutex> lock(mutex);
      first_bad = std::min(first_bad, i);
      return;
    }
  });
  if (first_bad == view.rows) return;

  std::vector<Entry> entries;
  rows.read(first_bad, entries);
  for (const Entry& entry : entries) {
    require(std::isfinite(entry.value), name, " contains ",
            std::isnan(entry.value) ? "NaN" : "infinity", " at row ", first_bad, ", column ",
            entry.column, "; every value must be finite");
  }
}

void check_samples(const Context& context, const MatrixView& X, const MatrixView& Y) {
  require(X.cols == Y.cols, "X has ", X.cols, " features but Y has ", Y.cols);
  check_matrix(context, X, "X");
  check_matrix(context, Y, "Y");
}

void check_symmetric(const Context& context, const Rows& rows, const char* name) {
  require(rows.count() == rows.cols(), name, " has shape (", rows.count(), ", ", rows.cols(),
          "); it must be square");
  constexpr Index side = 64;
  // Per worker: the largest value, and the largest difference from the transpose.
  Mat largest = Mat::Zero(context.threads(), 2);
  parallel_blocks(context, rows.count(), side, [&](Index top, Index height, int worker) {
    Mat lower = Mat::Zero(side, side);
    Mat upper = Mat::Zero(side, side);
    for (Index left = 0; left <= top; left += side) {
      const Index width = std::min(side, rows.count() - left);
      for (Index i = 0; i < height; ++i) rows.read_part(top + i, left, width, &lower(i, 0));
      for (Index j = 0; j < width; ++j) rows.read_part(left + j, top, height, &upper(j, 0));
      const auto block = lower.topLeftCorner(height, width);
      const auto difference = block - upper.topLeftCorner(width, height).transpose();
      largest(worker, 0) = std::max(largest(worker, 0), block.cwiseAbs().maxCoeff());
      largest(worker, 1) = std::max(largest(worker, 1), difference.cwiseAbs().maxCoeff());
    }
  });
  // Wide enough for a matrix that was computed in single precision.
  require(largest.col(1).maxCoeff() <= 1e-5 * largest.col(0).maxCoeff(), name,
          " must be symmetric, but differs from its transpose by up to ",
          largest.col(1).maxCoeff());
}

void check_output(const OutputView& out, Index rows, Index cols) {
  require(out.values != nullptr && out.rows == rows && out.cols == cols, "out has shape (",
          out.rows, ", ", out.cols, "); it must be (", rows, ", ", cols, ")");
}

void check_weights(Span<double> weights, Index rows) {
  require(weights.empty() || weights.size == rows, "sample_weight has ", weights.size,
          " entries, but X has ", rows, " rows");
  for (Index i = 0; i < weights.size; ++i) {
    require(std::isfinite(weights[i]), "sample_weight is ",
            std::isnan(weights[i]) ? "NaN" : "infinite", " on row ", i);
    require(weights[i] >= 0, "sample_weight is ", weights[i], " on row ", i,
            "; a weight must not be negative");
  }
}

void check_positive(double value, const char* name) {
  require(std::isfinite(value) && value > 0, name, '=', value, " must be positive and finite");
}

std::optional<Index> first_distinct_row(const Context& context, const Rows& rows) {
  std::vector<Entry> first;
  std::vector<Entry> other;
  rows.read(0, first);
  for (Index i = 1; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, other);
    bool equal = true;
    merge_entries(first, other, [&equal](Index, double a, double b) { equal = equal && a == b; });
    if (!equal) return i;
  }
  return std::nullopt;
}

}  // namespace tcakit
