#include "predict/survey.h"

#include <cmath>

#include "base/check.h"
#include "base/columns.h"

namespace tcakit::prediction {
namespace {

// Columns whose units are within this ratio all take part in a distance.
constexpr double like_units = 4;
// Squares of values beyond these leave the range of a double.
constexpr double largest_value = 1e150, smallest_unit = 1e-150;

std::vector<Index> non_zero_columns(const Context& context, const Rows& rows) {
  if (rows.cols() > rows.stored_values()) return used_columns(context, rows);
  std::vector<bool> seen(rows.cols());
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    for (const Entry& entry : entries) seen[entry.column] = true;
  }
  std::vector<Index> columns;
  for (Index j = 0; j < rows.cols(); ++j) {
    if (seen[j]) columns.push_back(j);
  }
  return columns;
}

struct Tally {
  Index count = 0;
  double weight = 0, mean = 0, lowest = HUGE_VAL, highest = -HUGE_VAL, absolute = 0, squared = 0;

  void add_deviation(double value, double share) {
    absolute += share * std::abs(value - mean);
    squared += share * (value - mean) * (value - mean);
  }
};

// Calls visit(tally, value, share of the weight) for each non-zero value.
template <class Visit>
void sweep(const Context& context, const Examples& examples, const std::vector<Index>& columns,
           std::vector<Tally>& tallies, const Visit& visit) {
  const double total = examples.weights.sum();
  std::vector<Entry> entries;
  for (Index i = 0; i < examples.count(); ++i) {
    context.poll();
    examples.rows.read(i, entries);
    auto place = columns.begin();
    for (const Entry& entry : entries) {
      if (*place != entry.column) place = std::lower_bound(place, columns.end(), entry.column);
      visit(tallies[place++ - columns.begin()], entry.value, examples.weights(i) / total);
    }
  }
}

}  // namespace

Survey::Survey(const Context& context, const Examples& examples) {
  const std::vector<Index> candidates = non_zero_columns(context, examples.rows);
  std::vector<Tally> tallies(candidates.size());
  sweep(context, examples, candidates, tallies, [](Tally& tally, double value, double share) {
    ++tally.count;
    tally.weight += share;
    tally.mean += share * value;
    tally.lowest = std::min(tally.lowest, value);
    tally.highest = std::max(tally.highest, value);
  });
  sweep(context, examples, candidates, tallies,
        [](Tally& tally, double value, double share) { tally.add_deviation(value, share); });

  means.resize(length(tallies));
  units.resize(length(tallies));
  double non_zero = 0;
  for (Index j = 0; j < length(tallies); ++j) {
    Tally& tally = tallies[j];
    const bool has_zeros = tally.count < examples.count();
    if (!has_zeros && tally.lowest == tally.highest) continue;
    if (has_zeros) tally.add_deviation(0, std::max(1 - tally.weight, 0.0));
    require(std::max(tally.highest, -tally.lowest) < largest_value, "column ", candidates[j],
            " of X has values beyond ", largest_value, "; scale X down");
    if (!(tally.squared / tally.absolute > smallest_unit)) continue;
    means(columns.count()) = tally.mean;
    units(columns.count()) = tally.squared / tally.absolute;
    columns.used.push_back(candidates[j]);
    non_zero += real(tally.count);
  }
  require(columns.count() > 0, "all rows of X are equal, or differ by less than ", smallest_unit,
          ", so nothing can be predicted from them");
  means.conservativeResize(columns.count());
  units.conservativeResize(columns.count());
  columns.mostly_zero = most_dense_ratio * non_zero < real(examples.count() * columns.count());

  std::vector<Entry> entries;
  for (Index i = 0; columns.mostly_zero && i < examples.count(); ++i) {
    context.poll();
    examples.rows.read(i, entries);
    widest_row = std::max(widest_row, length(entries));
  }
}

// Each column has a tally, and a place in a few lists.
double Survey::bytes(const Rows& rows) {
  return (sizeof(Tally) + 96) * real(std::min(rows.cols(), rows.stored_values()));
}

bool Survey::units_differ() const { return units.maxCoeff() > like_units * units.minCoeff(); }

Rescaling Survey::as_given() const {
  return {columns.mostly_zero ? Matrix() : to_matrix(means),
          to_matrix(RowVec::Constant(units.size(), 1 / units.maxCoeff()))};
}

Rescaling Survey::in_common_units() const {
  return {as_given().centres, to_matrix(units.cwiseInverse())};
}

}  // namespace tcakit::prediction
