#include "predict/cells.h"

#include <map>

#include "base/columns.h"
#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// Wild cells are found among at least so many that differ from the median, and are under a fifth of
// those on either side. They are a code or two, and a few slips: many different values are a tail,
// unless they are very far out.
constexpr Index fewest_cells = 10, wild_part = 5, wild_codes = 2;
constexpr Index cells_per_slip = 100, cells_per_far_slip = 15;

// Widens a range of ordinary values for as long as no long empty stretch lies before the next one.
Fences fences_around(Fences core, const Distribution& column, double gap) {
  for (;;) {
    const double reach = gap * (core.highest - core.lowest);
    const Fences fences{core.lowest - reach, core.highest + reach};
    const Fences earlier = core;
    for (const Distribution::Value& value : column.values) {
      if (!fences.holds(value.x)) continue;
      core = {std::min(core.lowest, value.x), std::max(core.highest, value.x)};
    }
    if (core.lowest == earlier.lowest && core.highest == earlier.highest) return fences;
  }
}

}  // namespace

void Distribution::tidy() {
  std::sort(values.begin(), values.end(), [](const Value& a, const Value& b) { return a.x < b.x; });
  Index kept = 0;
  for (const Value& value : values) {
    if (kept == 0 || values[kept - 1].x != value.x) {
      values[kept++] = value;
    } else {
      values[kept - 1].weight += value.weight;
      values[kept - 1].count += value.count;
    }
  }
  values.resize(kept);
}

void Distribution::keep_within(Fences fences) {
  const auto is_wild = [&](const Value& value) { return !fences.holds(value.x); };
  values.erase(std::remove_if(values.begin(), values.end(), is_wild), values.end());
}

Index Distribution::count() const {
  Index total = 0;
  for (const Value& value : values) total += value.count;
  return total;
}

double Distribution::median() const {
  double left = 0;
  // A little under half, so that rounding cannot decide an even split.
  for (const Value& value : values) left += value.weight * (0.5 - 1e-9);
  for (const Value& value : values) {
    left -= value.weight;
    if (left <= 0) return value.x;
  }
  return 0;
}

void Moments::add(double value, double cell_weight, double cells) {
  count += cells;
  weight += cell_weight;
  sum += cell_weight * value;
  squares += cell_weight * value * value;
  if (value == 0) at_median += cell_weight;
}

double Moments::variance() const {
  return weight > 0 ? std::max(squares / weight - mean() * mean(), 0.0) : 0;
}

Cells::Cells(const Context& context, const Examples& examples)
    : examples_(examples),
      total_weight_(examples.stands_for.sum()),
      columns_(used_columns(context, examples.rows)),
      by_column_(transposed(take_columns(context, examples.rows, columns_))) {}

template <class Visit>
void Cells::for_each(Index column, const Visit& visit) const {
  const auto place = std::lower_bound(columns_.begin(), columns_.end(), column);
  if (place == columns_.end() || *place != column) return;
  const Index k = place - columns_.begin();
  for (std::int64_t e = by_column_.offsets[k]; e < by_column_.offsets[k + 1]; ++e) {
    visit(by_column_.columns[e], by_column_.values[e]);
  }
}

Index Cells::stored(Index column) const {
  Index count = 0;
  for_each(column, [&](Index /*example*/, double /*value*/) { ++count; });
  return count;
}

Distribution Cells::distribution(Index column) const {
  Distribution found;
  Distribution::Value zeros{0, total_weight_, examples_.count()};
  for_each(column, [&](Index i, double x) {
    zeros.weight -= examples_.stands_for(i);
    zeros.count -= 1;
    if (!std::isnan(x)) found.values.push_back({x, examples_.stands_for(i), 1});
  });
  zeros.weight = std::max(zeros.weight, epsilon * total_weight_);
  if (zeros.count > 0) found.values.push_back(zeros);
  found.tidy();
  return found;
}

std::vector<Index> Cells::gaps(Index column, Fences fences) const {
  std::vector<Index> found;
  for_each(column, [&](Index i, double x) {
    if (!fences.holds(x)) found.push_back(i);
  });
  return found;
}

std::optional<Fences> Cells::fences(Index column, const Distribution& all_cells,
                                    const Tuning& tuning) const {
  const double median = all_cells.median();
  std::vector<double> others;
  for (const Distribution::Value& value : all_cells.values) {
    if (value.x != median) others.insert(others.end(), value.count, value.x);
  }
  if (length(others) < fewest_cells) return std::nullopt;
  const std::vector<Distribution::Value>& distinct = all_cells.values;
  const auto core_with = [&](Index cells_per_value) {
    const Index cells = length(others) / wild_part;
    const Index values =
        std::min(wild_codes + length(others) / cells_per_value, length(distinct) - 1);
    return Fences{std::min({median, others[cells], distinct[values].x}),
                  std::max({median, others.rbegin()[cells], distinct.rbegin()[values].x})};
  };
  const Fences inner = core_with(cells_per_far_slip);
  const Fences far = fences_around(inner, all_cells, tuning.far_gap);
  Fences core = core_with(cells_per_slip);
  if (!far.holds(core.lowest)) core.lowest = inner.lowest;
  if (!far.holds(core.highest)) core.highest = inner.highest;
  const Fences fences = fences_around(core, all_cells, tuning.wild_gap);
  if (!examples_.classifies) return fences;

  // What most rows of a class hold is not wild, however far it lies from the rest.
  std::map<std::int32_t, std::vector<double>> wild;
  for_each(column, [&](Index i, double x) {
    if (!std::isnan(x) && !fences.holds(x)) wild[examples_.labels[i]].push_back(x);
  });
  for (const auto& [label, cells] : wild) {
    const std::vector<std::int32_t>& labels = examples_.labels;
    if (label < 0 || 2 * length(cells) <= std::count(labels.begin(), labels.end(), label)) continue;
    core = {std::min(core.lowest, cells[0]), std::max(core.highest, cells[0])};
  }
  return wild.empty() ? fences : fences_around(core, all_cells, tuning.wild_gap);
}

std::vector<std::vector<Moments>> Cells::moments(const Context& context, const Encoding& encoding,
                                                 const Frame& frame,
                                                 const std::vector<Index>& features,
                                                 const std::vector<Index>& groups) const {
  std::vector<Moments> whole(*std::max_element(groups.begin(), groups.end()) + 1);
  for (Index i = 0; i < examples_.count(); ++i) whole[groups[i]].add(0, examples_.stands_for(i), 1);
  std::vector<std::vector<Moments>> found(features.size(), std::vector<Moments>(whole.size()));
  parallel_for(context, length(features), [&](Index k, int) {
    const Index j = features[k];
    std::vector<Moments> zeros = whole;
    for_each(encoding.features[j].column, [&](Index i, double x) {
      const double weight = examples_.stands_for(i);
      zeros[groups[i]].add(0, -weight, -1);
      if (!frame.is_gap(j, x)) found[k][groups[i]].add(frame.value(encoding, j, x), weight, 1);
    });
    for (Index g = 0; g < length(whole) && !frame.is_gap(j, 0); ++g) {
      if (zeros[g].count == 0) continue;
      found[k][g].add(frame.value(encoding, j, 0), zeros[g].weight, zeros[g].count);
    }
  });
  return found;
}

}  // namespace tcakit::prediction
