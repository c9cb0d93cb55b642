#include "predict/column_analysis.h"

#include "base/parallel.h"

namespace tcakit::prediction {
namespace {

// Squares of values beyond these leave the range of a double.
constexpr double largest_value = 1e150, smallest_unit = 1e-150;
// For a bell curve: variance over mean absolute deviation, and median absolute deviation, both in
// standard deviations.
constexpr double bell_unit = 1.2533, bell_deviation = 0.6745;

// All that the source shows of one feature.
struct Profile {
  Feature feature;  // with its knee, if its tails are heavy
  OutlierBounds bounds, edges{};
  double median = 0, variance = 0, unit = 1, compressed_unit = 1;
  double filled = 0;  // the share of the rows on which it is not 0
  bool is_indicator = true;
};

// It is the standard deviation of a bell curve. For rare values it is near their size, so dividing
// by it inflates none.
double unit_of(const Distribution& column, const Feature& feature) {
  const double origin = feature.compressed(column.median());
  const double mean = column.mean_of([&](double x) { return feature.compressed(x) - origin; });
  const auto deviation = [&](double x) { return std::abs(feature.compressed(x) - origin - mean); };
  return column.mean_of([&](double x) { return deviation(x) * deviation(x); }) /
         column.mean_of(deviation) / bell_unit;
}

void measure_number(const Distribution& column, Profile& profile) {
  const double median = profile.median = column.centre();
  const double lowest = column.values.front().x, highest = column.values.back().x;
  require(std::max(highest, -lowest) < largest_value, "column ", profile.feature.column,
          " of X has values beyond ", largest_value, "; scale X down");
  const double offset = column.mean_of([&](double x) { return x - median; });
  profile.variance = column.mean_of([&](double x) { return std::pow(x - median - offset, 2); });
  profile.filled = column.mean_of([&](double x) { return x == median ? 0 : 1; });
  profile.is_indicator = column.values.size() == 2;
  profile.unit = profile.compressed_unit =
      profile.is_indicator ? highest - lowest : unit_of(column, profile.feature);
  if (profile.is_indicator) return;
  profile.edges = column.rounded({lowest, highest}, 1);

  Distribution deviations;
  for (const Distribution::Value& value : column.values) {
    if (value.x != median)
      deviations.values.push_back({std::abs(value.x - median), value.weight, 1});
  }
  // They fall and then rise, so a merge puts them in order.
  const auto first = deviations.values.begin();
  const auto turn = first + std::count_if(column.values.begin(), column.values.end(),
                                          [&](const auto& value) { return value.x < median; });
  std::reverse(first, turn);
  std::inplace_merge(first, turn, deviations.values.end(),
                     [](const auto& a, const auto& b) { return a.x < b.x; });
  const double robust = deviations.median() / bell_deviation;
  if (std::sqrt(deviations.mean_of([](double x) { return x * x; })) <=
      tuning::heavy_tails * robust) {
    return;
  }
  profile.feature.origin = median;
  profile.feature.knee = tuning::heavy_tails * robust;
  profile.compressed_unit = unit_of(column, profile.feature);
}

// A saved index gives away the labels of rows that were sorted by them, in the source alone.
void refuse_row_numbers(const Task& task, const SampleColumns& cells, Index j) {
  const Examples& examples = cells.examples();
  const Vec values = cells.values(j);
  // So many measurements in so narrow a range would hardly ever be all different.
  const double count = real(examples.population_labelled),
               span = values.maxCoeff() - values.minCoeff();
  if (cells.columns().size() == 1 || !(values.array() == values.array().floor()).all() ||
      span > count * std::min(count / 2 / std::pow(tuning::sure_errors, 2),
                              1 / tuning::outlier_share)) {
    return;
  }
  std::map<std::pair<std::int32_t, double>, Index> rows;
  for (Index i = 0; i < values.size(); ++i) {
    if (!rows.try_emplace({examples.domains[i], values(i)}, i).second) return;
  }
  std::vector<Index> order;
  order.reserve(rows.size());
  for (const auto& [place, i] : rows) order.push_back(i);
  const Mat labels = examples.Portion::responses(order);
  const Mat steps = labels.bottomRows(labels.rows() - 1) - labels.topRows(labels.rows() - 1);
  const double by_chance = 2 * (labels.rowwise() - labels.colwise().mean()).squaredNorm();
  const bool is_sorted =
      examples.classifies
          ? steps.squaredNorm() < tuning::outlier_share * by_chance
          : steps.colwise().minCoeff().cwiseProduct(steps.colwise().maxCoeff()).maxCoeff() >= 0;
  require(!is_sorted, "the column ", column_name(task.feature_names, j),
          " of X numbers the rows, and they are sorted by y, so it gives y away; drop it or, if it "
          "is a measurement, add 0.5 to it");
}

// `levels` is null unless the column is a category.
std::vector<Profile> profiles_of(const Task& task, const SampleColumns& cells, Index j,
                                 const Category* levels, double fewest) {
  const Examples& examples = cells.examples();
  Distribution column = cells.distribution(j);
  OutlierBounds bounds;
  if (!levels) {
    // A 0 that the source often has is a value, as in counts and pixels, and no code.
    const OutlierBounds codes =
        column.within_codes({std::min(column.median(), 0.0), std::max(column.median(), 0.0)});
    column.keep_within(codes);
    bounds = cells.bounds(j, column).value_or(OutlierBounds());
    bounds = {std::max(bounds.lowest, codes.lowest), std::min(bounds.highest, codes.highest)};
  }
  column.keep_within(bounds);
  std::vector<Profile> found;
  const auto add = [&](Feature feature, double filled) -> Profile& {
    found.push_back({std::move(feature), bounds});
    found.back().filled = filled;
    return found.back();
  };
  if (column.values.size() > 1 && levels) {
    for (LevelFeature& one : level_features(task, cells, j, *levels, fewest))
      add(std::move(one.feature), one.filled).unit = one.unit;
  } else if (real(column.unusual()) >= fewest) {
    if (column.values.back().x == std::floor(column.values.back().x))
      refuse_row_numbers(task, cells, j);
    measure_number(column, add({j}, 0));
    if (!(found.back().unit > smallest_unit)) found.pop_back();
  }
  const Index missing = examples.count() - column.count();
  if (real(std::min(missing, column.count())) >= tuning::group_rows)
    add({j, Feature::missing}, real(missing) / real(examples.count()));
  return found;
}

// A feature must set the `fewest` rows apart, unless none does. Columns that have the same missing
// cells share one indicator.
std::vector<Profile> all_profiles(const Task& task, const SampleColumns& cells,
                                  const std::map<Index, Category>& categories, double fewest) {
  std::vector<std::vector<Profile>> by_column(cells.columns().size());
  parallel_for(task.context, length(by_column), [&](Index k, int) {
    const Index j = cells.columns()[k];
    by_column[k] =
        profiles_of(task, cells, j, categories.count(j) > 0 ? &categories.at(j) : nullptr, fewest);
  });
  std::vector<Profile> profiles;
  std::set<std::vector<Index>> patterns;
  for (const std::vector<Profile>& of_column : by_column) {
    for (const Profile& one : of_column) {
      const bool is_repeated =
          one.feature.level == Feature::missing &&
          !patterns.insert(cells.missing(one.feature.column, one.bounds)).second;
      if (!is_repeated) profiles.push_back(one);
    }
  }
  if (profiles.empty() && fewest > 1) return all_profiles(task, cells, categories, 1);
  require(!profiles.empty(), "all rows of X are equal, or differ by less than ", smallest_unit,
          ", on the labelled rows, so nothing can be predicted from them");
  return profiles;
}

// A target's new words count like the source's. A column that most rows have is no word.
void admit_words(const SampleColumns& cells, ColumnScaling& scaling) {
  Distribution factors;
  for (const double factor : scaling.factors) factors.values.push_back({factor, 1, 1});
  factors.tidy();
  scaling.word_factor = factors.median();
  for (const Index column : cells.columns()) {
    if (2 * cells.stored(column) > cells.examples().count()) scaling.no_words.push_back(column);
  }
}

}  // namespace

ColumnAnalysis::ColumnAnalysis(const Task& task, const SampleColumns& cells) {
  const std::map<Index, Category> categories = categories_of(task, cells.examples());
  for (const Index j : cells.columns()) {
    if (categories.count(j) > 0 && categories.at(j).is_relied_on) relied_on.push_back(j);
    if (categories.count(j) == 0 && cells.range(j).lowest > cells.range(j).highest)
      empty_columns.push_back(j);
  }
  const std::vector<Profile> profiles = all_profiles(task, cells, categories, 2);
  double filled = 0;
  for (const Profile& profile : profiles) filled += profile.filled / real(length(profiles));
  const bool mostly_zero = length(profiles) > narrow_table && filled < 1 - sparse_share;

  // Among words, one that occurs once is a count like the others, and no indicator.
  const auto has_unit = [&](const Profile& profile) {
    return profile.feature.level == Feature::number && (mostly_zero || !profile.is_indicator);
  };
  double variance = 0, numbers = 0, cells_a_row = 0, narrowest = HUGE_VAL, widest = 0;
  for (const Profile& profile : profiles) {
    narrowest = std::min(narrowest, profile.unit);
    widest = std::max(widest, profile.unit);
    has_heavy_tails = has_heavy_tails || profile.feature.knee > 0;
    variance += has_unit(profile) ? profile.variance : 0;
    numbers += has_unit(profile) ? 1 : 0;
    cells_a_row += has_unit(profile) ? profile.filled : 0;
  }
  units_differ = widest > tuning::like_units * narrowest;
  // Sparse rows get about the length of a row of indicators.
  const double spread =
      numbers > 0 ? std::sqrt(variance / (mostly_zero ? cells_a_row : numbers)) : 0;

  const Index count = length(profiles);
  common = {{{}, mostly_zero}, {RowVec(count), RowVec(count), RowVec(count), RowVec(count)}};
  for (Index j = 0; j < count; ++j) {
    const Profile& profile = profiles[j];
    common.encoding.features.push_back(profile.feature);
    common.encoding.features[j].knee = 0;
    common.scaling.lowest(j) = profile.bounds.lowest;
    common.scaling.highest(j) = profile.bounds.highest;
    common.scaling.centres(j) = profile.median;
    common.scaling.factors(j) = 1 / profile.unit;
    const bool is_stored = !mostly_zero || profile.filled > 1 - sparse_share;
    if (profile.feature.level != Feature::number || !is_stored) continue;
    movable.push_back(j);
    if (!profile.is_indicator) continuous.push_back(j);
  }
  if (mostly_zero && numbers > real(narrow_table) && cells.examples().classifies) {
    common.encoding.word_slots = std::min(cells.examples().rows.cols(), most_word_slots);
  }
  as_given = compressed = common;
  for (Index j = 0; j < count; ++j) {
    const Profile& profile = profiles[j];
    double& factor = as_given.scaling.factors(j);
    if (profile.feature.level == Feature::number && spread > 0) {
      factor = has_unit(profile) ? 1 / spread : std::min(factor, 1 / spread);
    }
    if (profile.feature.knee == 0) continue;
    compressed.encoding.features[j] = profile.feature;
    compressed.scaling.centres(j) = 0;
    compressed.scaling.factors(j) = 1 / profile.compressed_unit;
  }
  if (mostly_zero || !cells.examples().classifies) return;
  for (Preprocessing* preprocessing : {&as_given, &common, &compressed}) {
    ColumnScaling& scaling = preprocessing->scaling;
    scaling.floors = scaling.ceilings = RowVec(count);
    for (Index j = 0; j < count; ++j) {
      const Feature& feature = preprocessing->encoding.features[j];
      const auto read = [&](double x) {
        return (feature.compressed(x) - scaling.centres(j)) * scaling.factors(j);
      };
      scaling.floors(j) = read(profiles[j].edges.lowest);
      scaling.ceilings(j) = read(profiles[j].edges.highest);
    }
  }
}

std::vector<ColumnScaling> aligned_scalings(const Context& context, const SampleColumns& cells,
                                            const Preprocessing& preprocessing,
                                            const std::vector<Index>& features) {
  constexpr Index sweeps = 10;  // enough to converge
  const Examples& examples = cells.examples();
  const Index sources = std::count(examples.has_domain.begin(), examples.has_domain.end(), 1);
  if (sources < 2 || features.empty()) return {};
  const std::vector<Index> classes(examples.labels.begin(), examples.labels.end());
  const std::vector<Index> domains(examples.domains.begin(), examples.domains.end());
  const OwnedRows block =
      encode(context, preprocessing.encoding, preprocessing.scaling, examples.rows);
  const Mat values = as_eigen(block.dense())(all, features);
  const auto means_by = [&](const std::vector<Index>& groups, Index count, const Mat& rows) {
    Mat sums = Mat::Zero(count, rows.cols());
    Vec weights = Vec::Constant(count, 1e-300), sizes = Vec::Zero(count);
    for (Index i = 0; i < rows.rows(); ++i) {
      sums.row(groups[i]) += examples.stands_for(i) * rows.row(i);
      weights(groups[i]) += examples.stands_for(i);
      sizes(groups[i]) += 1;
    }
    const Vec trust = sizes.unaryExpr([&](double n) {
      return &groups == &domains ? step_at(tuning::half_trusted_rows, n, 2) : 1;
    });
    return Mat(trust.cwiseQuotient(weights).asDiagonal() * sums);
  };
  // A value is its class's mean plus its domain's offset, and these are fitted in turn.
  Mat offsets = Mat::Zero(length(examples.has_domain), values.cols());
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    context.poll();
    const Mat means = means_by(classes, examples.width, values - offsets(domains, all));
    offsets = means_by(domains, offsets.rows(), values - means(classes, all));
  }
  std::vector<ColumnScaling> scalings(offsets.rows(), preprocessing.scaling);
  for (Index d = 0; d < offsets.rows(); ++d) {
    scalings[d].centres(features) +=
        offsets.row(d).cwiseQuotient(preprocessing.scaling.factors(features));
  }
  return scalings;
}

ColumnScaling target_scaling(const Context& context, const SampleColumns& cells,
                             const Encoding& encoding, ColumnScaling scaling) {
  if (encoding.word_slots > 0) admit_words(cells, scaling);
  parallel_for(context, encoding.count(), [&](Index j, int) {
    const Index column = encoding.features[j].column;
    double &lowest = scaling.lowest(j), &highest = scaling.highest(j);
    if (std::isinf(lowest)) return;
    // Most targets keep within the range that the source's outlier bounds were drawn around.
    const double middle = (lowest + highest) / 2, reach = (highest - lowest) / 2;
    const double ordinary = reach / (1 + tuning::outlier_gap);
    const OutlierBounds source{lowest, highest}, usual{middle - ordinary, middle + ordinary},
        range = cells.range(column);
    if (range.lowest >= usual.lowest && range.highest <= usual.highest) return;
    Distribution all_cells = cells.distribution(column);
    const OutlierBounds codes = all_cells.within_codes(usual);
    all_cells.keep_within(codes);
    if (real(all_cells.count()) >= tuning::fewest_rows) {
      const double median = all_cells.centre();
      const std::optional<OutlierBounds> found = cells.bounds(column, all_cells);
      const OutlierBounds own = found.value_or(source);
      // A outlier bound gives way to the target's own ordinary cells, but not to the source's code.
      if (found) all_cells.keep_within(own);
      const auto is_beyond = [&](double end, double bound) {
        return std::nextafter(end, bound) != bound && !source.holds(end);
      };
      if (is_beyond(std::min(all_cells.values.at(0).x, middle), lowest))
        lowest = std::min(own.lowest, median - reach);
      if (is_beyond(std::max(all_cells.values.back().x, middle), highest))
        highest = std::max(own.highest, median + reach);
    }
    lowest = std::max(lowest, codes.lowest);
    highest = std::min(highest, codes.highest);
  });
  return scaling;
}

ColumnScaling with_far_bounds(const Task& task, const SampleColumns& cells,
                              const Encoding& encoding, ColumnScaling scaling) {
  const double growth =
      (tuning::new_outlier_gap - tuning::outlier_gap) / (1 + 2 * tuning::outlier_gap);
  parallel_for(task.context, encoding.count(), [&](Index j, int) {
    const OutlierBounds column = cells.range(encoding.features[j].column);
    const double further = growth * (scaling.highest(j) - scaling.lowest(j));
    if (column.lowest >= scaling.lowest(j)) scaling.lowest(j) -= further;
    if (column.highest <= scaling.highest(j)) scaling.highest(j) += further;
  });
  return scaling;
}

}  // namespace tcakit::prediction
