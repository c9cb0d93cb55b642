#include "statistics/splits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "base/check.h"

namespace tcakit {
namespace {

// The smaller sample has at least this many units, or one for each row. The null distribution is
// then that of single rows, but for a spread that is a few percent off.
constexpr Index least_units = 512;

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

}  // namespace tcakit
