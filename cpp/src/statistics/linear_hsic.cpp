#include "statistics/linear_hsic.h"

#include <cmath>
#include <map>

#include "base/parallel.h"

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

}  // namespace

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

}  // namespace tcakit
