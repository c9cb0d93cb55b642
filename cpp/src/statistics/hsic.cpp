#include "base/check.h"
#include "base/input.h"
#include "kernel/schedule.h"
#include "statistics/linear_hsic.h"
#include "tcakit/statistics.h"

namespace tcakit {

// tr(HKHL) = Σ KᵢⱼLᵢⱼ − 2 (K1)·(L1) / n + (1ᵀK1)(1ᵀL1) / n²
double hsic(const MatrixView& X, const MatrixView& Y, const Kernel& kernel, const Kernel& kernel_y,
            const Runtime& runtime) {
  const Context context(runtime);
  context.enter("hsic");
  require(X.rows == Y.rows, "X has ", X.rows, " rows but Y has ", Y.rows, "; they must be pairs");
  check_matrix(context, X, "X");
  check_matrix(context, Y, "Y");
  require(X.rows > 1, "HSIC needs 2 rows or more, but X has 1");
  const Sample x(context, Rows(X), kernel, "X");
  const Sample y(context, Rows(Y), kernel_y, "Y");
  if (x.constant() || y.constant()) return 0;

  const TileScratch<double> x_scratch(context);
  const TileScratch<double> y_scratch(context);
  Vec x_sums = Vec::Zero(X.rows);
  Vec y_sums = x_sums;
  Vec products = Vec::Zero(x.panels());
  Vec sizes = products;  // of their terms, before any cancel
  TileSchedule(context, x.panels()).sweep(context, [&](const TileVisit& visit) {
    const Index rows = x.height(visit.i);
    const Index cols = x.height(visit.j);
    const auto summed_tile = [&](const Sample& sample, double* memory, Vec& sums) {
      sample.tiles()(visit.i, visit.j, memory);
      const auto tile = tile_map(memory, rows, cols);
      for (Index r = 0; r < rows; ++r) {
        sums(visit.i * tile_size + r) += tile.row(r).sum();
        if (visit.i != visit.j) sums.segment(visit.j * tile_size, cols) += tile.row(r).transpose();
      }
      return tile;
    };
    const auto x_tile = summed_tile(x, x_scratch[visit.worker], x_sums);
    const auto y_tile = summed_tile(y, y_scratch[visit.worker], y_sums);
    products(visit.i) += (visit.i == visit.j ? 1 : 2) * x_tile.cwiseProduct(y_tile).sum();
    sizes(visit.i) += 2 * x_tile.cwiseProduct(y_tile).cwiseAbs().sum();
  });
  const auto n = static_cast<double>(X.rows);
  double trace =
      finite(products.sum() - 2 * x_sums.dot(y_sums) / n + x_sums.sum() * y_sums.sum() / (n * n));
  // Once the terms cancel to this share of their size, under nine digits are left.
  constexpr double cancelled = 1e-7;
  if (std::abs(trace) < cancelled * sizes.sum() && (x.linear() || y.linear())) {
    const std::optional<Rows> both =
        x.linear() && y.linear() ? std::optional(Rows(Y)) : std::nullopt;
    trace = linear_trace(context, Rows(x.linear() ? X : Y), x.linear() ? y : x, both);
  }
  const double statistic = finite(trace / ((n - 1) * (n - 1)));
  return x.definite() && y.definite() ? std::max(statistic, 0.0) : statistic;
}

}  // namespace tcakit
