#include "predict/survey.h"

#include <algorithm>
#include <iterator>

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

// Calls visit(place among the tallies, value, share of the weight) for each non-zero value. Gives
// the most such values in a row.
template <class Visit>
Index sweep(const Context& context, const Portion& portion, double population_weight,
            const std::vector<Tally>& tallies, const Visit& visit) {
  const auto is_before = [](const Tally& tally, Index column) { return tally.column < column; };
  Index widest = 0;
  std::vector<Entry> entries;
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    portion.rows.read(i, entries);
    widest = std::max(widest, length(entries));
    const double share = portion.weights(i) / population_weight;
    auto place = tallies.begin();
    for (const Entry& entry : entries) {
      if (place == tallies.end() || place->column != entry.column) {
        place = std::lower_bound(place, tallies.end(), entry.column, is_before);
        if (place == tallies.end()) break;
      }
      visit(place++ - tallies.begin(), entry.value, share);
    }
  }
  return widest;
}

// Absolute and squared.
Eigen::RowVector2d deviations(double value, double mean) {
  return {std::abs(value - mean), (value - mean) * (value - mean)};
}

}  // namespace

void Tally::add(const Tally& other) {
  count += other.count;
  weight += other.weight;
  mean += other.mean;
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

Tallies TallyColumns::answer(const Context& context, const Portion& portion) const {
  const std::vector<Index> used = non_zero_columns(context, portion.rows);
  Tallies found;
  found.columns.reserve(used.size());
  for (const Index column : used) found.columns.push_back({column});
  found.widest_row = sweep(context, portion, population_weight, found.columns,
                           [&](Index j, double value, double share) {
                             found.columns[j].add({used[j], 1, share, share * value, value, value});
                           });
  return found;
}

void TallyColumns::join(Tallies& total, const Tallies& later) {
  std::vector<Tally> both;
  std::merge(total.columns.begin(), total.columns.end(), later.columns.begin(), later.columns.end(),
             std::back_inserter(both),
             [](const Tally& a, const Tally& b) { return a.column < b.column; });
  total.columns.clear();
  for (const Tally& tally : both) {
    if (total.columns.empty() || total.columns.back().column != tally.column) {
      total.columns.push_back({tally.column});
    }
    total.columns.back().add(tally);
  }
  total.widest_row = std::max(total.widest_row, later.widest_row);
}

Mat SumDeviations::answer(const Context& context, const Portion& portion) const {
  Mat sums = Mat::Zero(length(columns), 2);
  sweep(context, portion, population_weight, columns, [&](Index j, double value, double share) {
    sums.block<1, 2>(j, 0) += share * deviations(value, columns[j].mean);
  });
  return sums;
}

Survey::Survey(const Examples& examples) {
  const double total = examples.population_weight;
  const Tallies tallies = examples.population.ask(TallyColumns{{}, total});
  const Mat sums = examples.population.ask(SumDeviations{{}, total, tallies.columns});

  means.resize(sums.rows());
  units.resize(sums.rows());
  double non_zero = 0;
  for (Index j = 0; j < sums.rows(); ++j) {
    const Tally& tally = tallies.columns[j];
    const bool has_zeros = tally.count < examples.population_size;
    if (!has_zeros && tally.lowest == tally.highest) continue;
    require(std::max(tally.highest, -tally.lowest) < largest_value, "column ", tally.column,
            " of X has values beyond ", largest_value, "; scale X down");
    const double zeros = has_zeros ? std::max(1 - tally.weight, 0.0) : 0;
    const Eigen::RowVector2d spread = sums.row(j) + zeros * deviations(0, tally.mean);
    const double unit = spread(1) / spread(0);
    if (!(unit > smallest_unit)) continue;
    means(columns.count()) = tally.mean;
    units(columns.count()) = unit;
    columns.used.push_back(tally.column);
    non_zero += real(tally.count);
  }
  require(columns.count() > 0, "all rows of X are equal, or differ by less than ", smallest_unit,
          ", so nothing can be predicted from them");
  means.conservativeResize(columns.count());
  units.conservativeResize(columns.count());
  columns.mostly_zero =
      most_dense_ratio * non_zero < real(examples.population_size) * real(columns.count());
  widest_row = tallies.widest_row;
}

// Each column has a tally, a copy of that in a question, and a place in a few lists.
double Survey::bytes(Index used_columns) { return (2 * sizeof(Tally) + 56) * real(used_columns); }

bool Survey::units_differ() const { return units.maxCoeff() > like_units * units.minCoeff(); }

Rescaling Survey::as_given() const {
  return {columns.mostly_zero ? Matrix() : to_matrix(means),
          to_matrix(RowVec::Constant(units.size(), 1 / units.maxCoeff()))};
}

Rescaling Survey::in_common_units() const {
  return {as_given().centres, to_matrix(units.cwiseInverse())};
}

}  // namespace tcakit::prediction
