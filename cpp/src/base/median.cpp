#include "base/median.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/matrix.h"
#include "base/parallel.h"

namespace tcakit {
namespace {

// How some values lie towards the band low < value ≤ high.
struct Tally {
  Index zeros = 0, below = 0;
  std::vector<double> inside;

  void operator+=(const Tally& other) {
    zeros += other.zeros;
    below += other.below;
    inside.insert(inside.end(), other.inside.begin(), other.inside.end());
  }
};

Tally tally_of(Span<double> values, double low, double high) {
  const Buffer<double> band(values.size + 1);
  Index zeros = 0, below = 0, inside = 0;
  for (const double value : values) {
    zeros += static_cast<Index>(value == 0);
    below += static_cast<Index>(value <= low);
    band.data()[inside] = value;
    inside += static_cast<Index>(value <= high) - static_cast<Index>(value <= low);
  }
  return {zeros, below, {band.data(), band.data() + inside}};
}

}  // namespace

// One sweep discards all that lies outside a band which a subsample puts round the middle, and
// std::nth_element does the rest. Selecting from the whole would add about 7% to a fit of 2,000
// rows.
std::array<double, 2> middle_values(const Context& context, Span<double> values) {
  constexpr Index subsample_step = 251;  // a prime, so that it does not follow the rows' period
  std::vector<double> subsample;
  for (Index e = 0; e < values.size; e += subsample_step) {
    if (values[e] > 0) subsample.push_back(values[e]);
  }
  std::sort(subsample.begin(), subsample.end());
  for (Index margin = 2 + 2 * std::lround(std::sqrt(length(subsample)));; margin *= 4) {
    const Index centre = length(subsample) / 2;
    const double low = margin <= centre ? subsample[centre - margin] : 0;
    const double high = centre + margin < length(subsample) ? subsample[centre + margin] : HUGE_VAL;
    auto [zeros, below, band] =
        sum_of_blocks(context, values.size, 4 * rows_per_task(1), [&](Index first, Index size) {
          return tally_of({values.begin() + first, size}, low, high);
        });
    if (zeros == values.size) return {0, 0};
    const Index lower = (values.size + zeros - 1) / 2 - below;
    const Index upper = (values.size + zeros) / 2 - below;
    if (lower < 0 || upper >= length(band)) continue;
    std::nth_element(band.begin(), band.begin() + lower, band.end());
    return {band[lower], *std::min_element(band.begin() + upper, band.end())};
  }
}

std::array<double, 2> weighted_middle_values(Span<double> values, Span<double> weights) {
  std::vector<std::pair<double, double>> pairs;
  pairs.reserve(values.size);
  double half = 0;
  for (Index e = 0; e < values.size; ++e) {
    if (values[e] == 0 || weights[e] == 0) continue;
    pairs.emplace_back(values[e], weights[e]);
    half += weights[e] / 2;
  }
  std::sort(pairs.begin(), pairs.end());
  const auto first_past = [&pairs](double weight) {
    for (const auto& pair : pairs) {
      weight -= pair.second;
      if (weight < 0) return pair.first;
    }
    return 0.0;
  };
  // Half of the weight may end exactly between two values, which rounding must not hide.
  constexpr double tie = 1e-10;
  return {first_past((1 - tie) * half), first_past((1 + tie) * half)};
}

}  // namespace tcakit
