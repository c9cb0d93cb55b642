#include <map>

#include "base/input.h"
#include "base/parallel.h"
#include "statistics/samples.h"
#include "tcakit/statistics.h"

namespace tcakit {
namespace {

// A sum of two doubles, of which the second holds what rounding took from the first.
struct Wide {
  double high = 0, low = 0;

  void add(double value) {
    const double sum = high + value;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (value - taken);
    high = sum;
  }
  void add_product(const Wide& a, double b) {
    const volatile double product = a.high * b;  // Fusing this with the sum would count it twice.
    add(product);
    low += std::fma(a.high, b, -product) + a.low * b;
  }
  double value() const { return high + low; }
};

std::vector<Wide> centred(const std::vector<Entry>& column, Index rows) {
  Wide total;
  for (const Entry& entry : column) total.add(entry.value);
  const double mean = total.value() / real(rows);
  total.add_product({mean}, -real(rows));
  std::vector<Wide> values(rows, {-mean, -total.value() / real(rows)});
  for (const Entry& entry : column) values[entry.column].add(entry.value);
  return values;
}

// Each column's non-zero values, with their rows in the place of an entry's column.
std::map<Index, std::vector<Entry>> columns_of(const Rows& rows) {
  std::map<Index, std::vector<Entry>> columns;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    rows.read(i, entries);
    for (const Entry& entry : entries) columns[entry.column].push_back({i, entry.value});
  }
  return columns;
}

// xᵀ L x
double on_tiles(const Context& context, const std::vector<Wide>& x, const Sample& other) {
  const TileScratch<double> scratch(context);
  std::vector<Wide> image(x.size());
  parallel_for(context, other.panels(), [&](Index i, int worker) {
    for (Index j = 0; j < other.panels(); ++j) {
      other.tiles()(std::max(i, j), std::min(i, j), scratch[worker]);
      for (Index r = 0; r < other.height(i); ++r) {
        for (Index c = 0; c < other.height(j); ++c) {
          const double value = scratch[worker][i >= j ? r * tile_size + c : c * tile_size + r];
          image[i * tile_size + r].add_product(x[j * tile_size + c], value);
        }
      }
    }
  });
  Wide sum;
  for (Index i = 0; i < length(x); ++i) {
    sum.add_product(x[i], image[i].high);
    sum.add_product(x[i], image[i].low);
  }
  return sum.value();
}

// tr(HKHL) for K = XXᵀ, as Σ xᵀ H L H x over the columns x, with twice a double's digits. In K, a
// huge column that does not depend on the other side would drown the rest. `other` has L, and
// `other_rows` are given if L is linear too.
double linear_trace(const Context& context, const Rows& rows, const Sample& other,
                    const std::optional<Rows>& other_rows) {
  const auto others = other_rows ? columns_of(*other_rows) : decltype(columns_of(rows))();
  double trace = 0;
  for (const auto& [column, entries] : columns_of(rows)) {
    context.poll();
    const std::vector<Wide> x = centred(entries, rows.count());
    if (!other_rows) trace += on_tiles(context, x, other);
    for (const auto& [other_column, y] : others) {
      Wide covariance;
      for (const Entry& entry : y) covariance.add_product(x[entry.column], entry.value);
      trace += covariance.value() * covariance.value();
    }
  }
  return trace;
}

}  // namespace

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
