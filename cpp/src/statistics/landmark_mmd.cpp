#include <map>

#include "base/machine.h"
#include "base/parallel.h"
#include "linalg/factor.h"
#include "statistics/samples.h"

namespace tcakit {
namespace {

// The smaller sample has at least this many units, or one for each row. The null distribution is
// then that of single rows, but for a spread that is a few percent off.
constexpr Index least_units = 512;

// The rows whose features are in hand at once, and the splits that share a sweep.
constexpr Index rows_in_hand = 1024;
constexpr Index splits_per_sweep = 2048, most_listed_units = 1 << 27;
// The rows of each sample whose spread gives the bias.
constexpr Index rows_for_bias = 4096;

FeatureMap landmark_map(const Context& context, const Rows& pooled, const Kernel& kernel,
                        Index n_landmarks, Random& random) {
  require(n_landmarks >= 1, "n_landmarks=", n_landmarks, " must be at least 1");
  const Index count = std::min(n_landmarks, pooled.count());
  const bool needed = FeatureMap::needs_landmarks(kernel, pooled.cols(), count);
  const double width = real(needed ? count : pooled.cols());
  const double bytes = 8 * width * ((needed ? 4 * width : real(count)) + 3 * real(rows_for_bias));
  require(bytes < real(free_memory()), "n_landmarks=", n_landmarks, " is too many: it needs ",
          bytes, " bytes, and ", free_memory(), " are free");
  const Rows landmarks = pooled.select_owned(random.subset(pooled.count(), count));
  FeatureMap map = FeatureMap::on_landmarks(context, landmarks, kernel);
  map.factor_landmarks(context, landmarks, 0);
  return map;
}

}  // namespace

Splits::Splits(Index first_rows, Index second_rows, Random& random) {
  std::array<std::pair<Index, Index>, 2> samples{{{first_rows, 0}, {second_rows, first_rows}}};
  std::sort(samples.begin(), samples.end());
  const Index size = std::max<Index>(samples[0].first / least_units, 1);
  for (const auto& [count, first] : samples) {
    const Index top = length(order_);
    order_.resize(top + count);
    std::iota(order_.begin() + top, order_.end(), first);
    for (Index i = count - 1; i > 0; --i) {
      std::swap(order_[top + i], order_[top + random.below(i + 1)]);
    }
    for (Index end = size; end <= count; end += size) {
      free_.push_back(units());
      starts_.push_back(top + end);
    }
    starts_.push_back(top + count);
    if (top > 0) break;
    fixed_ = {units() - 1};
    drawn_ = length(free_);
    observed_units_ = units();
  }
}

Splits::Splits(Index first_rows, Span<std::int32_t> groups) : order_(groups.size) {
  std::iota(order_.begin(), order_.end(), 0);
  const auto key = [&](Index row) { return std::pair(row >= first_rows, groups[row]); };
  std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) { return key(a) < key(b); });
  std::map<std::int32_t, std::vector<Index>> units_of;
  for (Index end = 1; end <= groups.size; ++end) {
    if (end < groups.size && key(order_[end]) == key(order_[end - 1])) continue;
    units_of[groups[order_[end - 1]]].push_back(units());
    starts_.push_back(end);
    if (end == first_rows) observed_units_ = units();
  }
  require(units() > 2,
          "groups gives each sample only one group, so chance cannot be told from a difference "
          "between the samples; a test needs several groups, such as recordings");
  for (const auto& [group, own] : units_of) {
    if (own.size() == 2) {
      pairs_.emplace_back(own[0], own[1]);
      continue;
    }
    free_.push_back(own[0]);
    drawn_ += own[0] < observed_units_ ? 1 : 0;
  }
}

Index Splits::rows_in(const std::vector<Index>& split) const {
  Index rows = 0;
  for (const Index unit : split) rows += start(unit + 1) - start(unit);
  return rows;
}

std::vector<Index> Splits::observed() const {
  std::vector<Index> split = positions(observed_units_);
  return split;
}

std::vector<Index> Splits::draw(Random& random) const {
  std::vector<Index> split = fixed_;
  for (const Index k : random.subset(length(free_), drawn_)) split.push_back(free_[k]);
  for (const auto& [one, other] : pairs_) split.push_back(random.below(2) == 0 ? one : other);
  std::sort(split.begin(), split.end());
  return split;
}

double Splits::least_p_value() const {
  const Index others = length(free_) - drawn_;
  double chance = std::pow(0.5, real(length(pairs_))) * (others == drawn_ ? 2 : 1);
  for (Index k = 1; k <= drawn_; ++k) chance *= real(k) / real(others + k);
  return chance;
}

LandmarkMmd::LandmarkMmd(const Context& context, const Rows& pooled, Index first_rows,
                         const Kernel& kernel, Index n_landmarks, std::uint64_t seed,
                         const std::optional<Splits>& of_groups)
    : context_(context),
      pooled_(pooled),
      random_(seed),
      map_(landmark_map(context, pooled, kernel, n_landmarks, random_)),
      splits_(of_groups ? *of_groups : Splits(first_rows, pooled.count() - first_rows, random_)) {}

Rows LandmarkMmd::in_order(Index first, Index count) const {
  return pooled_.select({splits_.order().data() + first, count});
}

Mat LandmarkMmd::unit_sums(Index first, Index end) const {
  Mat sums = Mat::Zero(end - first, map_.width());
  Mat features(rows_in_hand, map_.width());
  for (Index top = splits_.start(first); top < splits_.start(end); top += rows_in_hand) {
    context_.advance(real(top) / real(pooled_.count()));
    const Index rows = std::min(rows_in_hand, splits_.start(end) - top);
    map_.fill(context_, in_order(top, rows), features.topRows(rows));
    parallel_blocks(context_, sums.cols(), 256, [&](Index left, Index cols, int) {
      for (Index i = 0, unit = first; i < rows; ++i) {
        while (splits_.start(unit + 1) <= top + i) ++unit;
        sums.row(unit - first).segment(left, cols) += features.row(i).segment(left, cols);
      }
    });
  }
  return sums;
}

Vec LandmarkMmd::statistics_of(const std::vector<std::vector<Index>>& splits) const {
  const Index step = ceil_div(4 * rows_in_hand * splits_.units(), pooled_.count());
  Mat sides = Mat::Zero(length(splits), map_.width());
  RowVec total = RowVec::Zero(map_.width());
  for (Index first = 0; first < splits_.units(); first += step) {
    const Mat sums = unit_sums(first, std::min(first + step, splits_.units()));
    total += sums.colwise().sum();
    parallel_for(context_, length(splits), [&](Index s, int) {
      auto unit = std::lower_bound(splits[s].begin(), splits[s].end(), first);
      for (; unit != splits[s].end() && *unit < first + sums.rows(); ++unit) {
        sides.row(s) += sums.row(*unit - first);
      }
    });
  }
  for (Index s = 0; s < sides.rows(); ++s) {
    const Index rows = splits_.rows_in(splits[s]);
    sides.row(s) =
        sides.row(s) / real(rows) - (total - sides.row(s)) / real(pooled_.count() - rows);
  }
  return squared_lengths(sides);
}

Vec LandmarkMmd::squared_lengths(const Mat& differences) const {
  if (!map_.has_landmarks()) return differences.rowwise().squaredNorm();
  Mat whitened = differences(all, map_.pivots()).transpose();
  solve_lower(context_, map_.lower(), whitened);
  return whitened.colwise().squaredNorm();
}

std::vector<double> LandmarkMmd::statistics(Index n_permutations) {
  // Many small units make a split a long list, and fewer of those then share a sweep.
  const Index most = std::clamp<Index>(most_listed_units / splits_.units(), 1, splits_per_sweep);
  const Index total = n_permutations + 1;
  std::vector<double> values;
  values.reserve(total);
  while (length(values) < total) {
    std::vector<std::vector<Index>> splits(std::min(most, total - length(values)));
    context_.cover(real(length(values)) / real(total),
                   real(length(values) + length(splits)) / real(total));
    for (std::vector<Index>& split : splits) {
      context_.poll();
      const bool observed = values.empty() && &split == splits.data();
      split = observed ? splits_.observed() : splits_.draw(random_);
    }
    const Vec found = statistics_of(splits);
    values.insert(values.end(), found.begin(), found.end());
  }
  return values;
}

// A mean of n rows has the variance of a row over n. A large sample's comes from some of its rows.
double LandmarkMmd::bias() const {
  double sum = 0;
  const Index border = splits_.rows_in(splits_.observed());
  for (const auto& [first, size] :
       {std::pair<Index, Index>(0, border), {border, pooled_.count() - border}}) {
    Mat features(std::min(size, rows_for_bias), map_.width());
    map_.fill(context_, in_order(first, features.rows()), features);
    features.rowwise() -= RowVec(features.colwise().mean());
    sum += squared_lengths(features).sum() / real((features.rows() - 1) * size);
  }
  return sum;
}

}  // namespace tcakit
