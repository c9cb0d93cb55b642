#include "base/parallel.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// block ← (I − u uᵀ) block
void reflect(const Context& context, const RowVec& u, MatRef block) {
  const Index strip = std::max<Index>(64, 4 * rows_per_task(block.rows()));
  parallel_blocks(context, block.cols(), strip, [&](Index left, Index cols, int) {
    auto part = block.middleCols(left, cols);
    RowVec dots = RowVec::Zero(cols);
    for (Index i = 0; i < u.size(); ++i) {
      if (u(i) != 0) dots += u(i) * part.row(i);
    }
    for (Index i = 0; i < u.size(); ++i) {
      if (u(i) != 0) part.row(i) -= u(i) * dots;
    }
  });
}

struct Pivot {
  double size = 0;
  Index row = 0;
  Index col = 0;
};

// The largest entry above its floor, from row and column k on. A row with no such entry is cleared:
// what rounding leaves of a large row could otherwise outweigh the true entries of a small one.
Pivot find_pivot(Mat& a, Index k, const Floors& floors) {
  Pivot pivot;
  const auto col_floors = floors.cols.tail(a.cols() - k).transpose().array();
  for (Index i = k; i < a.rows(); ++i) {
    auto row = a.row(i).tail(a.cols() - k).array();
    if ((row.abs() - floors.rows(i) * col_floors).maxCoeff() <= 0) {
      row.setZero();
    } else if (row.abs().maxCoeff() > pivot.size) {
      Index j = 0;
      const double size =
          (row.abs() > floors.rows(i) * col_floors).select(row.abs(), 0).maxCoeff(&j);
      if (size > pivot.size) pivot = {size, i, k + j};
    }
  }
  return pivot;
}

}  // namespace

PivotedQr::PivotedQr(const Context& context, Mat a, Floors floors)
    : rows_(a.rows()), order_(a.cols()) {
  if (floors.rows.size() == 0) floors.rows.setZero(a.rows());
  if (floors.cols.size() == 0) floors.cols.setOnes(a.cols());
  std::iota(order_.begin(), order_.end(), 0);
  for (Index k = 0; k < std::min(a.rows(), a.cols()); ++k) {
    const Pivot pivot = find_pivot(a, k, floors);
    if (pivot.size == 0) break;
    a.row(k).swap(a.row(pivot.row));
    a.col(k).swap(a.col(pivot.col));
    std::swap(floors.rows(k), floors.rows(pivot.row));
    std::swap(floors.cols(k), floors.cols(pivot.col));
    std::swap(order_[k], order_[pivot.col]);

    const Index height = a.rows() - k;
    RowVec u = a.col(k).tail(height).transpose() / a(k, k);
    u(0) += u.norm();
    u *= std::sqrt(2.0) / u.norm();
    reflect(context, u, a.bottomRightCorner(height, a.cols() - k));
    a.col(k).tail(height - 1).setZero();
    // The reflection passes some of each row's error on to the others.
    auto errors = floors.rows.tail(height).transpose().array();
    const double shared = (u.array() * errors).matrix().stableNorm();
    errors = errors.max(shared * u.array().abs());
    steps_.push_back({pivot.row, std::move(u)});
  }
  r_ = a.topRows(length(steps_));
}

Mat PivotedQr::coordinates() const {
  Mat unpermuted(r_.rows(), r_.cols());
  unpermuted(all, order_) = r_;
  return unpermuted;
}

Mat PivotedQr::basis(const Context& context) const {
  Mat q = Mat::Identity(rows_, rank());
  apply(context, q);
  return q;
}

void PivotedQr::apply(const Context& context, MatRef block) const {
  for (Index k = rank() - 1; k >= 0; --k) {
    reflect(context, steps_[k].u, block.bottomRows(rows_ - k));
    block.row(k).swap(block.row(steps_[k].row));
  }
}

void PivotedQr::apply_to_both_sides(const Context& context, Mat& symmetric) const {
  for (Index k = 0; k < rank(); ++k) {
    context.poll();
    symmetric.row(k).swap(symmetric.row(steps_[k].row));
    symmetric.col(k).swap(symmetric.col(steps_[k].row));
    RowVec u = RowVec::Zero(rows_);
    u.tail(rows_ - k) = steps_[k].u;
    // (I − u uᵀ) S (I − u uᵀ) = S − u wᵀ − w uᵀ, with w = S u − ½ (uᵀ S u) u.
    RowVec w(rows_);
    for (Index i = 0; i < rows_; ++i) w(i) = symmetric.row(i).dot(u);
    w -= 0.5 * w.dot(u) * u;
    for (Index i = 0; i < rows_; ++i) symmetric.row(i) -= u(i) * w + w(i) * u;
  }
}

Mat independent_rows(const Context& context, const Mat& rows, const Floors& floors) {
  const PivotedQr across(context, rows.transpose(), {floors.cols, floors.rows});
  const PivotedQr down(context, across.coordinates().transpose());
  return product(context, down.coordinates(), across.basis(context).transpose());
}

}  // namespace tcakit
