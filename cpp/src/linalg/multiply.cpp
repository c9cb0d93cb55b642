#include "linalg/multiply.h"

#include <Eigen/SparseCore>

#include "base/parallel.h"

namespace tcakit {
namespace {

struct MatrixPart {
  Index top, left, rows, cols;
};

// Calls visit(block, worker) in parallel, for blocks that cover the lower triangle of a square
// matrix once, and little above it. No block crosses a multiple of `side`.
template <class Visit>
void for_lower_blocks(const Context& context, Index size, Index side, const Visit& visit) {
  constexpr Index strip = 32;
  const Index squares = ceil_div(size, side);
  // The cheaper squares on the diagonal come last, to even out the threads.
  const auto visit_square = [&](Index task, int worker) {
    const Index top = task / squares * side;
    const Index left = task % squares * side;
    if (top < size) {
      if (left < top) visit(MatrixPart{top, left, std::min(side, size - top), side}, worker);
      return;
    }
    const Index end = std::min(left + side, size);
    for (Index j = left; j < end; j += strip) {
      visit(MatrixPart{j, j, end - j, std::min(strip, end - j)}, worker);
    }
  };
  parallel_for(context, squares * squares + squares, visit_square, Order::ascending);
}

// Multiply-adds below which waking a second thread costs more than it saves.
constexpr Index worth_threads = 60'000;
// A multiple of both register-block heights.
constexpr Index block_rows = 144;
constexpr Index block_cols = 512;

void multiply_serial(const Context& context, const Operand& a, const Operand& b, MatRef c,
                     double scale, bool accumulate) {
  context.simd().f64.product(
      {a.rows, b.cols, a.cols, a.values, b.values, c.data(), c.outerStride(), scale, accumulate});
}

// For a small result of a long sum: each thread takes a fixed part of the depth.
void multiply_deep(const Context& context, const Operand& a, const Operand& b, MatRef c,
                   double scale, bool accumulate) {
  std::vector<Mat> parts(context.threads());
  const Index depth = ceil_div(a.cols, context.threads());
  parallel_blocks(context, a.cols, depth, [&](Index first, Index size, int) {
    Mat& part = parts[first / depth];
    part.resize(c.rows(), c.cols());
    multiply_serial(context, a.block(0, first, a.rows, size), b.block(first, 0, size, b.cols), part,
                    scale, false);
  });
  if (!accumulate) c.setZero();
  for (const Mat& part : parts) {
    if (part.size() > 0) c += part;
  }
}

void multiply_threaded(const Context& context, const Operand& a, const Operand& b, MatRef c,
                       double scale, bool accumulate) {
  if (c.size() == 0) return;
  if (c.size() * a.cols < worth_threads) {
    multiply_serial(context, a, b, c, scale, accumulate);
  } else if (a.cols > 2 * a.rows && c.size() <= 65536) {
    // In slabs, so that the caller is polled.
    const Index slab = std::max<Index>(4096, 2'000'000'000 / c.size());
    for (Index first = 0; first < a.cols; first += slab) {
      const Index size = std::min(slab, a.cols - first);
      multiply_deep(context, a.block(0, first, a.rows, size), b.block(first, 0, size, b.cols), c,
                    scale, accumulate || first > 0);
    }
  } else {
    const Index rows = std::min(block_rows, round_up(ceil_div(a.rows, context.threads()), 24));
    const Index across = ceil_div(b.cols, block_cols);
    parallel_for(context, ceil_div(a.rows, rows) * across, [&](Index task, int) {
      const Index top = task / across * rows;
      const Index left = task % across * block_cols;
      const Index height = std::min(rows, a.rows - top);
      const Index width = std::min(block_cols, b.cols - left);
      multiply_serial(context, a.block(top, 0, height, a.cols), b.block(0, left, b.rows, width),
                      c.block(top, left, height, width), scale, accumulate);
    });
  }
}

}  // namespace

void multiply(const Context& context, const Operand& a, const Operand& b, MatRef c) {
  multiply_threaded(context, a, b, c, 1, false);
}

Mat product(const Context& context, const Operand& a, const Operand& b) {
  Mat c(a.rows, b.cols);
  multiply(context, a, b, c);
  return c;
}

void add_product(const Context& context, const Operand& a, const Operand& b, MatRef c,
                 double scale) {
  multiply_threaded(context, a, b, c, scale, true);
}

void add_symmetric_product(const Context& context, const Operand& a, const Operand& b, MatRef c,
                           double scale) {
  constexpr Index side = 192;
  if (c.rows() <= side) {
    add_product(context, a, b, c, scale);
    return;
  }
  for_lower_blocks(context, c.rows(), side, [&](const MatrixPart& block, int) {
    multiply_serial(context, a.block(block.top, 0, block.rows, a.cols),
                    b.block(0, block.left, b.rows, block.cols),
                    c.block(block.top, block.left, block.rows, block.cols), scale, true);
  });
}

Mat symmetric_product(const Context& context, const Operand& a, const Operand& b) {
  Mat c = Mat::Zero(a.rows, b.cols);
  add_symmetric_product(context, a, b, c);
  mirror(c);
  return c;
}

void scale_rows(const Context& context, MatRef block, Span<double> factors) {
  parallel_rows(context, factors.size, block.cols(), [&](Index i) { block.row(i) *= factors[i]; });
}

RowVec column_sums(const Context& context, const ConstMatRef& block, Span<double> weights) {
  return sum_of_blocks(context, block.rows(), rows_per_task(block.cols()),
                       [&](Index first, Index rows) {
                         RowVec sum = RowVec::Zero(block.cols());
                         for (Index i = first; i < first + rows; ++i) {
                           sum += weight_at(weights, i) * block.row(i);
                         }
                         return sum;
                       });
}

void add_to_rows(const Context& context, const RowVec& row, MatRef block) {
  parallel_rows(context, block.rows(), block.cols(), [&](Index i) { block.row(i) += row; });
}

RowVec column_norms(const ConstMatRef& block) {
  RowVec squares = RowVec::Zero(block.cols());
  for (Index i = 0; i < block.rows(); ++i) squares += block.row(i).cwiseAbs2();
  return squares.cwiseSqrt();
}

void append_rows(Mat& matrix, const ConstMatRef& rows) {
  matrix.conservativeResize(matrix.rows() + rows.rows(), rows.cols());
  matrix.bottomRows(rows.rows()) = rows;
}

void append_entries(Vec& list, const Vec& entries) {
  list.conservativeResize(list.size() + entries.size());
  list.tail(entries.size()) = entries;
}

void border(Mat& symmetric, const Mat& columns) {
  symmetric.conservativeResize(columns.rows(), columns.rows());
  symmetric.rightCols(columns.cols()) = columns;
  symmetric.bottomRows(columns.cols()) = columns.transpose();
}

void mirror(MatRef c) {
  constexpr Index band = 8;  // a cache line of each row
  for (Index top = 0; top < c.rows(); top += band) {
    for (Index j = top + 1; j < c.cols(); ++j) {
      for (Index i = top; i < std::min(top + band, j); ++i) c(i, j) = c(j, i);
    }
  }
}

void multiply(const Context& context, const SparseMatrix& a, const ConstMatRef& b, MatRef c) {
  parallel_blocks(context, a.rows, 512, [&](Index first, Index size, int) {
    context.simd().sparse_product({&a.offsets[first], a.columns.data(), a.values.data(), size},
                                  b.data(), b.outerStride(), b.cols(), c.row(first).data(),
                                  c.outerStride());
  });
}

SparseMatrix transposed(const SparseMatrix& a) {
  using Csr = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;
  const Csr turned = Eigen::Map<const Csr>(a.rows, a.cols, length(a.values), a.offsets.data(),
                                           a.columns.data(), a.values.data())
                         .transpose();
  const Index entries = turned.nonZeros();
  return {a.cols,
          a.rows,
          {turned.outerIndexPtr(), turned.outerIndexPtr() + a.cols + 1},
          {turned.innerIndexPtr(), turned.innerIndexPtr() + entries},
          {turned.valuePtr(), turned.valuePtr() + entries}};
}

void RoundedBlock::add_gram(const Context& context, const RoundedBlock& other, double scale,
                            MatRef c) const {
  const RoundedBlock scratch(band_width, context.threads() * band_width);
  for_lower_blocks(context, c.rows(), band_width, [&](const MatrixPart& part, int worker) {
    Band sums = scratch.band(worker);
    const float* const left = band(part.top / band_width).data() + part.top % band_width;
    const float* const right = other.band(part.left / band_width).data() + part.left % band_width;
    context.simd().f32.product({part.rows,
                                part.cols,
                                rows_,
                                {left, 1, stride},
                                {right, stride, 1},
                                sums.data(),
                                stride,
                                1,
                                false});
    for (Index i = 0; i < part.rows; ++i) {
      context.simd().f32.add_scaled(scale, &sums(i, 0), part.cols, &c(part.top + i, part.left));
    }
  });
}

}  // namespace tcakit
