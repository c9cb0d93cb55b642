#include "predict/survey.h"

#include <set>

#include "base/check.h"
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
  Fences fences;
  double median = 0, variance = 0, unit = 1, tamed_unit = 1;
  double filled = 0;  // the share of the rows on which it is not 0
  bool is_indicator = true;
};

// It is the standard deviation of a bell curve. For rare values it is near their size, so dividing
// by it inflates none.
double unit_of(const Distribution& column, const Feature& feature) {
  const double origin = feature.tamed(column.median());
  const double mean = column.mean_of([&](double x) { return feature.tamed(x) - origin; });
  const auto deviation = [&](double x) { return std::abs(feature.tamed(x) - origin - mean); };
  return column.mean_of([&](double x) { return deviation(x) * deviation(x); }) /
         column.mean_of(deviation) / bell_unit;
}

void measure_number(const Distribution& column, const Tuning& tuning, Profile& profile) {
  const double median = profile.median = column.median();
  const double lowest = column.values.front().x, highest = column.values.back().x;
  require(std::max(highest, -lowest) < largest_value, "column ", profile.feature.column,
          " of X has values beyond ", largest_value, "; scale X down");
  const double offset = column.mean_of([&](double x) { return x - median; });
  profile.variance = column.mean_of([&](double x) { return std::pow(x - median - offset, 2); });
  profile.filled = column.mean_of([&](double x) { return x == median ? 0 : 1; });
  profile.is_indicator = column.values.size() == 2;
  profile.unit = profile.tamed_unit =
      profile.is_indicator ? highest - lowest : unit_of(column, profile.feature);
  if (profile.is_indicator) return;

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
      tuning.heavy_tails * robust) {
    return;
  }
  profile.feature.origin = median;
  profile.feature.knee = tuning.knee * robust;
  profile.tamed_unit = unit_of(column, profile.feature);
}

std::vector<Profile> profiles_of(const Cells& cells, Index j, bool has_levels,
                                 const Tuning& tuning) {
  Distribution column = cells.distribution(j);
  const Fences fences = has_levels ? Fences() : cells.fences(j, column, tuning).value_or(Fences());
  column.keep_within(fences);
  const double rows = real(cells.examples().count());
  std::vector<Profile> found;
  const auto add = [&](Index level, Index count) -> Profile& {
    found.push_back({{j, level}, fences});
    found.back().filled = real(count) / rows;
    return found.back();
  };
  if (column.values.size() > 1 && has_levels) {
    for (const Distribution::Value& value : column.values) {
      if (value.x >= 0) add(static_cast<Index>(value.x), value.count);
    }
  } else if (column.values.size() > 1) {
    measure_number(column, tuning, add(Feature::number, 0));
    if (!(found.back().unit > smallest_unit)) found.pop_back();
  }
  const Index gaps = cells.examples().count() - column.count();
  if (real(std::min(gaps, column.count())) >= tuning.flagged_gaps) add(Feature::gap, gaps);
  return found;
}

// Columns that have the same gaps share one indicator.
std::vector<Profile> all_profiles(const Context& context, const Cells& cells, const Levels& levels,
                                  const Tuning& tuning) {
  std::vector<std::vector<Profile>> by_column(cells.columns().size());
  parallel_for(context, length(by_column), [&](Index k, int) {
    const Index j = cells.columns()[k];
    by_column[k] = profiles_of(cells, j, levels.count(j) > 0, tuning);
  });
  std::vector<Profile> profiles;
  std::set<std::vector<Index>> patterns;
  for (const std::vector<Profile>& of_column : by_column) {
    for (const Profile& one : of_column) {
      const bool is_repeated = one.feature.level == Feature::gap &&
                               !patterns.insert(cells.gaps(one.feature.column, one.fences)).second;
      if (!is_repeated) profiles.push_back(one);
    }
  }
  require(!profiles.empty(), "all rows of X are equal, or differ by less than ", smallest_unit,
          ", on the labelled rows, so nothing can be predicted from them");
  return profiles;
}

// A target's new words count like the source's. A column that most rows have is no word.
void admit_words(const Cells& cells, Frame& frame) {
  Distribution factors;
  for (const double factor : frame.factors) factors.values.push_back({factor, 1, 1});
  factors.tidy();
  frame.word_factor = factors.median();
  for (const Index column : cells.columns()) {
    if (2 * cells.stored(column) > cells.examples().count()) frame.no_words.push_back(column);
  }
}

}  // namespace

Survey::Survey(const Context& context, const Cells& cells, const Levels& levels,
               const Tuning& tuning) {
  const std::vector<Profile> profiles = all_profiles(context, cells, levels, tuning);
  double filled = 0;
  for (const Profile& profile : profiles) filled += profile.filled / real(length(profiles));
  const bool mostly_zero = length(profiles) > narrow_table && filled < 1 - sparse_share;

  // Among words, one that occurs once is a count like the others, and no indicator.
  const auto has_unit = [&](const Profile& profile) {
    return profile.feature.level == Feature::number && (mostly_zero || !profile.is_indicator);
  };
  double variance = 0, numbers = 0, narrowest = HUGE_VAL, widest = 0;
  for (const Profile& profile : profiles) {
    narrowest = std::min(narrowest, profile.unit);
    widest = std::max(widest, profile.unit);
    has_heavy_tails = has_heavy_tails || profile.feature.knee > 0;
    variance += has_unit(profile) ? profile.variance : 0;
    numbers += has_unit(profile) ? 1 : 0;
  }
  units_differ = widest > tuning.like_units * narrowest;
  // Sparse rows get about the length of a row of indicators.
  const double spread =
      numbers > 0 ? std::sqrt(variance / numbers / (mostly_zero ? filled : 1)) : 0;

  const Index count = length(profiles);
  common = {{{}, mostly_zero}, {RowVec(count), RowVec(count), RowVec(count), RowVec(count)}};
  for (Index j = 0; j < count; ++j) {
    const Profile& profile = profiles[j];
    common.encoding.features.push_back({profile.feature.column, profile.feature.level});
    common.frame.lowest(j) = profile.fences.lowest;
    common.frame.highest(j) = profile.fences.highest;
    common.frame.centres(j) = profile.median;
    common.frame.factors(j) = (profile.is_indicator ? tuning.indicator_range : 1) / profile.unit;
    const bool is_stored = !mostly_zero || profile.filled > 1 - sparse_share;
    if (profile.feature.level != Feature::number || !is_stored) continue;
    movable.push_back(j);
    if (!profile.is_indicator) continuous.push_back(j);
  }
  if (mostly_zero && numbers > real(narrow_table) && cells.examples().classifies) {
    common.encoding.word_slots = std::min(cells.examples().rows.cols(), most_word_slots);
  }
  as_given = tamed = common;
  for (Index j = 0; j < count; ++j) {
    const Profile& profile = profiles[j];
    double& factor = as_given.frame.factors(j);
    if (profile.feature.level == Feature::number && spread > 0) {
      factor = has_unit(profile) ? 1 / spread : std::min(factor, 1 / spread);
    }
    if (profile.feature.knee == 0) continue;
    tamed.encoding.features[j] = profile.feature;
    tamed.frame.centres(j) = 0;
    tamed.frame.factors(j) = 1 / profile.tamed_unit;
  }
}

std::vector<Frame> aligned_frames(const Context& context, const Cells& cells,
                                  const Reading& reading, const std::vector<Index>& features,
                                  const Tuning& tuning) {
  // Each source gets a head of its own, which takes room.
  constexpr Index most_sources = 64, sweeps = 10;
  const Examples& examples = cells.examples();
  const Index sources = std::count(examples.has_domain.begin(), examples.has_domain.end(), 1);
  if (sources < 2 || sources > most_sources || features.empty()) return {};
  const std::vector<Index> classes(examples.labels.begin(), examples.labels.end());
  const std::vector<Index> domains(examples.domains.begin(), examples.domains.end());
  const Block block(context, reading.encoding, reading.frame, examples.rows);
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
      return &groups == &domains ? step_at(tuning.half_trusted_rows, n, 2) : 1;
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
  std::vector<Frame> frames(offsets.rows(), reading.frame);
  for (Index d = 0; d < offsets.rows(); ++d) {
    frames[d].centres(features) += offsets.row(d).cwiseQuotient(reading.frame.factors(features));
  }
  return frames;
}

Frame target_frame(const Context& context, const Cells& cells, const Encoding& encoding,
                   Frame frame, const Tuning& tuning) {
  if (encoding.word_slots > 0) admit_words(cells, frame);
  parallel_for(context, encoding.count(), [&](Index j, int) {
    const Index column = encoding.features[j].column;
    double &lowest = frame.lowest(j), &highest = frame.highest(j);
    if (std::isinf(lowest)) return;
    const Fences source{lowest, highest};
    const Distribution all_cells = cells.distribution(column);
    if (all_cells.values.empty()) return;
    const double median = all_cells.median(), reach = (highest - lowest) / 2;
    // Most targets keep well within the source's fences, and need none of their own.
    const Fences inner{lowest + reach / 2, highest - reach / 2};
    if (inner.holds(all_cells.values.front().x) && inner.holds(all_cells.values.back().x)) return;
    const Fences own = cells.fences(column, all_cells, tuning).value_or(source);
    lowest = std::min({lowest, own.lowest, median - reach});
    highest = std::max({highest, own.highest, median + reach});
  });
  return frame;
}

Frame without_idle_fences(const Context& context, const Cells& cells, const Encoding& encoding,
                          Frame frame) {
  parallel_for(context, encoding.count(), [&](Index j, int) {
    const Distribution column = cells.distribution(encoding.features[j].column);
    const bool is_empty = column.values.empty();
    if (is_empty || column.values.front().x >= frame.lowest(j)) frame.lowest(j) = -HUGE_VAL;
    if (is_empty || column.values.back().x <= frame.highest(j)) frame.highest(j) = HUGE_VAL;
  });
  return frame;
}

}  // namespace tcakit::prediction
