#include "predict/cells.h"

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// Widens a range of ordinary values for as long as no long empty stretch lies before the next one.
OutlierBounds bounds_around(OutlierBounds core, const Distribution& column, double gap) {
  for (;;) {
    const double reach = gap * (core.highest - core.lowest);
    const OutlierBounds bounds{core.lowest - reach, core.highest + reach};
    const OutlierBounds earlier = core;
    for (const Distribution::Value& value : column.values) {
      if (!bounds.holds(value.x)) continue;
      core = {std::min(core.lowest, value.x), std::max(core.highest, value.x)};
    }
    if (core.lowest == earlier.lowest && core.highest == earlier.highest) return bounds;
  }
}

}  // namespace

Examples::Examples(Population& everyone, const std::vector<Stratum>& strata, Index places,
                   std::uint64_t seed)
    : Portion(everyone.shape()), population(everyone), has_domain(n_domains) {
  label_weights = label_counts = RowVec::Zero(classifies ? width : 1);
  double total = 0;
  for (const Stratum& stratum : strata) {
    has_domain[stratum.domain] = 1;
    total += stratum.weight;
    if (stratum.label < 0) continue;
    population_labelled += stratum.count;
    label_weights(stratum.label) += stratum.weight;
    label_counts(stratum.label) += real(stratum.count);
  }
  require(std::isfinite(total), "the sum of sample_weight overflows; scale it down");
  require(total > 0, "each domain needs at least one row of positive weight");

  Random random(seed);
  const Picked picked = population.ask(FindPicks{{}, draw_sample(strata, places, random)});
  const std::vector<Index> order =
      picked.order_with_first([](const Picked::Example& example) { return example.label >= 0; });
  std::vector<Index> numbers;
  weights.resize(length(order));
  stands_for = represented_weights(strata, picked)(order);
  for (Index i = 0; i < count(); ++i) {
    const Picked::Example& example = picked.examples[order[i]];
    numbers.push_back(example.number);
    domains.push_back(example.domain);
    labels.push_back(example.label);
    weights(i) = example.weight;
    if (example.label >= 0) labelled_numbers.push_back(example.number);
  }
  if (!classifies) values = picked.values_in(order, width);
  rows = everyone.fetch(numbers);
}

Mat Examples::responses() const { return Portion::responses(positions(labelled())); }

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

void Distribution::keep_within(OutlierBounds bounds) {
  const auto is_outlier = [&](const Value& value) { return !bounds.holds(value.x); };
  values.erase(std::remove_if(values.begin(), values.end(), is_outlier), values.end());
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

double Distribution::centre() const {
  const double middle = median();
  const auto place =
      std::find_if(values.begin(), values.end(), [&](const Value& v) { return v.x == middle; });
  if (place == values.end() || real(place->count) >= tuning::fewest_rows || values.size() < 3)
    return middle;
  const auto first = std::clamp(place - 1, values.begin(), values.end() - 3);
  return (first[0].x + first[1].x + first[2].x) / 3;
}

OutlierBounds Distribution::rounded(OutlierBounds bounds, double direction) const {
  const double middle = centre();
  const double usual =
      mean_of([&](double x) { return bounds.holds(x) ? std::abs(x - middle) : 0; });
  const auto on_grid = [&](double distance) {
    const double steps = direction * std::ceil(direction * 2 * std::log2(distance / usual) + 1e-6);
    return distance > 0 ? usual * std::exp2(steps / 2) : 0;
  };
  return {middle - on_grid(middle - bounds.lowest), middle + on_grid(bounds.highest - middle)};
}

OutlierBounds Distribution::within_codes(OutlierBounds usual) const {
  // The stretch before a code is longer than that which holds the next fifth of the values.
  const auto next = static_cast<Index>(real(length(values)) * tuning::outlier_share);
  const double common = std::max(tuning::rare_share * real(count()), tuning::fewest_rows);
  const auto is_code = [&](auto end) {
    return next >= 2 && real(end->count) >= common && real(end[1].count) < common &&
           !usual.holds(end->x) && std::abs(end[1].x - end->x) > std::abs(end[next].x - end[1].x);
  };
  return {is_code(values.begin()) ? std::nextafter(values.front().x, HUGE_VAL) : -HUGE_VAL,
          is_code(values.rbegin()) ? std::nextafter(values.back().x, -HUGE_VAL) : HUGE_VAL};
}

Index Distribution::unusual() const {
  const double middle = median();
  Index total = 0;
  for (const Value& value : values) total += value.x == middle ? 0 : value.count;
  return total;
}

void ColumnMoments::add(double value, double cell_weight, double cells) {
  count += cells;
  weight += cell_weight;
  sum += cell_weight * value;
  squares += cell_weight * value * value;
  if (value == 0) at_median += cell_weight;
}

double ColumnMoments::variance() const {
  return weight > 0 ? std::max(squares / weight - mean() * mean(), 0.0) : 0;
}

SampleColumns::SampleColumns(const Context& context, const Examples& examples)
    : examples_(examples),
      total_weight_(examples.stands_for.sum()),
      columns_(used_columns(context, examples.rows)),
      by_column_(transposed(take_columns(context, examples.rows, columns_))) {}

template <class Visit>
void SampleColumns::for_each(Index column, const Visit& visit) const {
  const auto place = std::lower_bound(columns_.begin(), columns_.end(), column);
  if (place == columns_.end() || *place != column) return;
  const Index k = place - columns_.begin();
  for (std::int64_t e = by_column_.offsets[k]; e < by_column_.offsets[k + 1]; ++e) {
    visit(by_column_.columns[e], by_column_.values[e]);
  }
}

Vec SampleColumns::values(Index column) const {
  Vec found = Vec::Zero(examples_.count());
  for_each(column, [&](Index i, double x) { found(i) = x; });
  return found;
}

Index SampleColumns::stored(Index column) const {
  Index count = 0;
  for_each(column, [&](Index /*example*/, double /*value*/) { ++count; });
  return count;
}

OutlierBounds SampleColumns::range(Index column) const {
  OutlierBounds found =
      stored(column) < examples_.count() ? OutlierBounds{0, 0} : OutlierBounds{HUGE_VAL, -HUGE_VAL};
  for_each(column, [&](Index /*example*/, double x) {
    found = {std::fmin(found.lowest, x), std::fmax(found.highest, x)};
  });
  return found;
}

Distribution SampleColumns::distribution(Index column) const {
  Distribution found;
  Distribution::Value zeros{0, total_weight_, examples_.count()};
  for_each(column, [&](Index i, double x) {
    zeros.weight -= examples_.stands_for(i);
    zeros.count -= 1;
    if (std::isfinite(x)) found.values.push_back({x, examples_.stands_for(i), 1});
  });
  zeros.weight = std::max(zeros.weight, epsilon * total_weight_);
  if (zeros.count > 0) found.values.push_back(zeros);
  found.tidy();
  return found;
}

std::vector<Index> SampleColumns::missing(Index column, OutlierBounds bounds) const {
  std::vector<Index> found;
  for_each(column, [&](Index i, double x) {
    if (!bounds.holds(x)) found.push_back(i);
  });
  return found;
}

// A real value's label is extreme too. A class is real if most of its rows are out there, or if
// several values are, and they all have this one class of the minority.
std::vector<double> SampleColumns::real_extremes(Index column, OutlierBounds bounds) const {
  std::map<double, std::vector<Index>> outliers;
  Vec is_ordinary = Vec::Ones(examples_.labelled());
  for_each(column, [&](Index i, double x) {
    if (!std::isfinite(x) || bounds.holds(x) || i >= examples_.labelled()) return;
    outliers[x].push_back(i);
    is_ordinary(i) = 0;
  });
  std::vector<double> found;
  if (outliers.empty() || is_ordinary.sum() < tuning::fewest_rows) return found;
  const Mat labels = examples_.responses();
  const RowVec means = is_ordinary.transpose() * labels / is_ordinary.sum();
  const RowVec variances =
      is_ordinary.transpose() * (labels.rowwise() - means).cwiseAbs2() / is_ordinary.sum();
  const Eigen::ArrayXd inside = labels.transpose() * is_ordinary;
  const Eigen::ArrayXd outside = labels.colwise().sum().transpose().array() - inside;
  for (const auto& [x, rows] : outliers) {
    const RowVec own = labels(rows, all).colwise().mean();
    const Index label = examples_.labels[rows[0]];
    const bool has_all = outside(label) == outside.sum() && means(label) < 0.5 &&
                         real(length(outliers)) >= tuning::fewest_rows;
    const auto excess =
        (own - means).cwiseAbs2() - std::pow(2 * tuning::sure_errors, 2) * variances;
    if (examples_.classifies ? outside(label) > inside(label) || has_all : excess.maxCoeff() > 0)
      found.push_back(x);
  }
  return found;
}

// The ordinary range starts without the outermost values. These may be a code or two on many rows,
// and some slips; more different values than that are a tail, unless they are very far out.
std::optional<OutlierBounds> SampleColumns::bounds(Index column,
                                                   const Distribution& all_cells) const {
  const double median = all_cells.median();
  const std::vector<Distribution::Value>& distinct = all_cells.values;
  std::vector<double> others;
  for (const Distribution::Value& value : distinct) {
    if (value.x != median) others.insert(others.end(), value.count, value.x);
  }
  const auto cells = static_cast<Index>(real(length(others)) * tuning::outlier_share);
  if (cells < 2) return std::nullopt;
  const auto core_without = [&](double share) {
    const Index values =
        std::min(2 + static_cast<Index>(real(length(others)) * share), length(distinct) - 1);
    return OutlierBounds{std::min({median, others[cells], distinct[values].x}),
                         std::max({median, others.rbegin()[cells], distinct.rbegin()[values].x})};
  };
  const OutlierBounds inner = core_without(tuning::rare_share);
  const OutlierBounds far =
      bounds_around(inner, all_cells, tuning::outlier_gap * tuning::new_outlier_gap);
  OutlierBounds core = core_without(tuning::least_part);
  if (!far.holds(core.lowest)) core.lowest = inner.lowest;
  if (!far.holds(core.highest)) core.highest = inner.highest;
  for (const double x : real_extremes(column, bounds_around(core, all_cells, tuning::outlier_gap)))
    core = {std::min(core.lowest, x), std::max(core.highest, x)};
  const OutlierBounds bounds = bounds_around(core, all_cells, tuning::outlier_gap);
  return all_cells.rounded(bounds, -1);
}

std::vector<std::vector<ColumnMoments>> SampleColumns::moments(
    const Context& context, const Encoding& encoding, const ColumnScaling& scaling,
    const std::vector<Index>& features, const std::vector<Index>& groups) const {
  std::vector<ColumnMoments> whole(*std::max_element(groups.begin(), groups.end()) + 1);
  for (Index i = 0; i < examples_.count(); ++i) whole[groups[i]].add(0, examples_.stands_for(i), 1);
  std::vector<std::vector<ColumnMoments>> found(features.size(),
                                                std::vector<ColumnMoments>(whole.size()));
  parallel_for(context, length(features), [&](Index k, int) {
    const Index j = features[k];
    std::vector<ColumnMoments> zeros = whole;
    for_each(encoding.features[j].column, [&](Index i, double x) {
      const double weight = examples_.stands_for(i);
      zeros[groups[i]].add(0, -weight, -1);
      if (!scaling.is_missing(j, x))
        found[k][groups[i]].add(scaling.value(encoding, j, x), weight, 1);
    });
    for (Index g = 0; g < length(whole) && !scaling.is_missing(j, 0); ++g) {
      if (zeros[g].count == 0) continue;
      found[k][g].add(scaling.value(encoding, j, 0), zeros[g].weight, zeros[g].count);
    }
  });
  return found;
}

}  // namespace tcakit::prediction
