// Standards that were measured on both instruments. As in piecewise direct standardisation (Wang,
// Veltkamp and Kowalski, 1991), each column is regressed on those around it. But nearby columns may
// share their weights, since a shift or a blur is much the same for them.

#include "base/input.h"
#include "base/parallel.h"
#include "correct/corrector.h"
#include "linalg/factor.h"

namespace tcakit::correction {
namespace {

// A filter reads `reach` columns on each side, and is fitted on `pooled` columns on each side. The
// ridge pulls it towards changing nothing.
struct FilterShape {
  Index reach, pooled;
  double ridge;
};

// Column j itself in the middle, and around it each neighbour less that. A missing one adds 0.
void read_window(const RowVec& row, Index j, Vec& window) {
  const Index reach = window.size() / 2;
  for (Index k = -reach; k <= reach; ++k) {
    const double other = row(std::clamp<Index>(j + k, 0, row.size() - 1));
    window(k + reach) = k == 0 ? row(j) : std::isfinite(other) ? other - row(j) : 0;
  }
}

// The filters that best predict what the new rows lack. Both matrices are centred.
Mat fit_filters(const Context& context, const Mat& lack, const Mat& rows, FilterShape shape) {
  const Index cols = rows.cols(), width = 2 * shape.reach + 1;
  // For each column, the normal equations with their right side.
  std::vector<Mat> sums(cols, Mat::Zero(width, width + 1));
  Vec window(width);
  for (Index i = 0; i < rows.rows(); ++i) {
    const RowVec row = rows.row(i);
    for (Index j = 0; j < cols; ++j) {
      read_window(row, j, window);
      sums[j].leftCols(width).noalias() += window * window.transpose();
      sums[j].col(width) += lack(i, j) * window;
    }
  }
  Mat filters = Mat::Zero(cols, width);
  for (Index j = 0; j < cols; ++j) {
    if (j > 0 && shape.pooled >= cols) {
      filters.row(j) = filters.row(0);
      continue;
    }
    Mat total = Mat::Zero(width, width + 1);
    for (Index k = std::max<Index>(j - shape.pooled, 0); k <= std::min(j + shape.pooled, cols - 1);
         ++k) {
      total += sums[k];
    }
    total.diagonal().array() = total.diagonal().array() * (1 + shape.ridge) + 1e-150;
    if (!cholesky(context, total.leftCols(width))) continue;
    solve_lower(context, total.leftCols(width), total.rightCols(1));
    solve_lower_transposed(context, total.leftCols(width), total.rightCols(1));
    filters.row(j) = total.col(width).transpose();
  }
  return filters;
}

// From the simplest to the freest. A narrow table may mix any of its columns.
std::vector<FilterShape> filter_shapes(Index cols) {
  std::vector<FilterShape> shapes{{0, cols, 1e150}};
  for (const Index reach : {Index{0}, Index{2}, cols <= 24 ? cols - 1 : 8}) {
    for (const Index pooled : {cols, Index{16}, Index{0}}) {
      for (const double ridge : {1e-2, 1e-6}) shapes.push_back({reach, pooled, ridge});
    }
  }
  return shapes;
}

// Each column's error on held-out pairs, from up to ten folds.
RowVec held_out_errors(const Context& context, const Mat& lack, const Mat& rows,
                       FilterShape shape) {
  const Index folds = std::min<Index>(rows.rows(), 10);
  RowVec errors = RowVec::Zero(rows.cols());
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<Index> kept;
    for (Index i = 0; i < rows.rows(); ++i) {
      if (i % folds != fold) kept.push_back(i);
    }
    const auto centred = [&](const Mat& values) -> Mat {
      return values.rowwise() - RowVec(values(kept, all).colwise().mean());
    };
    const Mat wanted = centred(lack), given = centred(rows);
    const Mat filters = fit_filters(context, wanted(kept, all), given(kept, all), shape);
    for (Index i = fold; i < rows.rows(); i += folds) {
      errors += (wanted.row(i) - filtered(filters, given.row(i))).cwiseAbs2();
    }
  }
  return errors;
}

}  // namespace

RowVec filtered(const Mat& filters, const RowVec& centred) {
  RowVec added(centred.size());
  Vec window(filters.cols());
  for (Index j = 0; j < centred.size(); ++j) {
    read_window(centred, j, window);
    added(j) = filters.row(j).dot(window);
  }
  return added;
}

void learn_from_pairs(const Context& context, const MatrixView& on_reference,
                      const MatrixView& on_new, Corrector& corrector) {
  CorrectorInfo& info = corrector.info;
  check_matrix(context, on_reference, "the standards on the reference");
  check_matrix(context, on_new, "the standards on the new domain");
  require(on_reference.rows == on_new.rows, "paired has ", on_reference.rows,
          " rows on the reference, but ", on_new.rows,
          " on the new domain; give each standard on both");
  require(on_reference.cols == info.gains.cols && on_new.cols == info.gains.cols,
          "the paired rows must have the fit's ", info.gains.cols, " features");
  require(on_new.rows >= 3, "paired has ", on_new.rows, " rows, but holding some out takes three");
  if (info.columns.empty()) return;
  Mat wanted = Rows(on_reference).to_dense(context)(all, info.columns);
  Mat rows = Rows(on_new).to_dense(context)(all, info.columns);
  const RowVec centre = wanted.colwise().mean(), origin = rows.colwise().mean();
  rows.rowwise() -= origin;
  const Mat lack = (wanted.rowwise() - centre) - rows;

  const std::vector<FilterShape> shapes = filter_shapes(rows.cols());
  Vec errors(length(shapes));
  parallel_for(context, length(shapes), [&](Index s, int) {
    errors(s) = held_out_errors(context.serial(), lack, rows, shapes[s])
                    .cwiseQuotient(corrector.ranges(info.columns).cwiseAbs2())
                    .sum();
  });
  // A calibration magnifies a filter's noise, so a freer one must cut the error by a fifth.
  Index best = 0;
  for (Index s = 1; s < errors.size(); ++s) {
    if (errors(s) < 0.8 * errors(best)) best = s;
  }
  corrector.filters = fit_filters(context, lack, rows, shapes[best]);
  auto own = corrector.filters.col(shapes[best].reach);
  corrector.centres(0, info.columns) = centre;
  as_eigen(info.offsets)(0, info.columns) = origin - centre;
  as_eigen(info.gains)(0, info.columns) = (own.array() + 1).inverse().min(1e150).transpose();
  own.setZero();
}

}  // namespace tcakit::correction
