#include "kernel/centre.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tcakit {
namespace {

// The range of a column's values, with their signs turned so that the median is positive.
struct ColumnRange {
  Entry median;
  double least = HUGE_VAL;
  double most = 0;

  void include(double value) {
    const double turned = median.value > 0 ? value : -value;
    least = std::min(least, turned);
    most = std::max(most, turned);
  }
};

// The ranges of the columns whose values all have the sign of their median.
std::vector<ColumnRange> one_signed_columns(const Rows& rows) {
  std::vector<ColumnRange> ranges;
  for (const Entry& median : robust_centre(rows)) ranges.push_back({median});
  Vec dense(rows.sparse() ? 0 : rows.cols());
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count() && !ranges.empty(); ++i) {
    if (rows.sparse()) {
      rows.read(i, entries);
      auto entry = entries.begin();
      for (ColumnRange& range : ranges) {
        while (entry != entries.end() && entry->column < range.median.column) ++entry;
        const bool stored = entry != entries.end() && entry->column == range.median.column;
        range.include(stored ? entry->value : 0);
      }
    } else {
      rows.read(i, dense.data());
      for (ColumnRange& range : ranges) range.include(dense(range.median.column));
    }
    const auto reaches_zero = [](const ColumnRange& range) { return range.least <= 0; };
    ranges.erase(std::remove_if(ranges.begin(), ranges.end(), reaches_zero), ranges.end());
  }
  return ranges;
}

}  // namespace

std::vector<Entry> robust_centre(const Rows& rows) {
  constexpr Index samples = 15;
  std::array<std::vector<Entry>, samples> sampled;
  for (Index s = 0; s < samples; ++s) rows.read(s * rows.count() / samples, sampled[s]);

  std::vector<Entry> centre;
  std::array<Index, samples> next{};
  const auto next_column = [&](Index s) {
    return next[s] < length(sampled[s]) ? sampled[s][next[s]].column : rows.cols();
  };
  for (;;) {
    Index column = rows.cols();
    for (Index s = 0; s < samples; ++s) column = std::min(column, next_column(s));
    if (column == rows.cols()) return centre;
    std::array<double, samples> values{};
    for (Index s = 0; s < samples; ++s) {
      if (next_column(s) == column) values[s] = sampled[s][next[s]++].value;
    }
    std::nth_element(values.begin(), values.begin() + samples / 2, values.end());
    if (values[samples / 2] != 0) centre.push_back({column, values[samples / 2]});
  }
}

// x − c is exact if x ≥ c/2 and c is a multiple of the last place of x.
std::vector<Entry> lossless_centre(const Rows& rows) {
  // A little under 2, so that new rows just below the least value are shifted exactly too.
  constexpr double reach = 1.9;
  const int digits = rows.single_precision() ? std::numeric_limits<float>::digits
                                             : std::numeric_limits<double>::digits;
  std::vector<Entry> centre;
  for (const ColumnRange& range : one_signed_columns(rows)) {
    const double size = std::min(std::abs(range.median.value), reach * range.least);
    const int last_place = std::ilogb(range.most) + 1 - digits;
    const double rounded = std::ldexp(std::floor(std::ldexp(size, -last_place)), last_place);
    if (rounded > 0) {
      centre.push_back({range.median.column, std::copysign(rounded, range.median.value)});
    }
  }
  return centre;
}

}  // namespace tcakit
