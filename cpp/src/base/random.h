#pragma once

#include <algorithm>
#include <set>

#include "base/matrix.h"

namespace tcakit {

// SplitMix64. The standard distributions differ between libraries; a seed here must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  Index below(Index bound) { return static_cast<Index>(next() % bound); }

  // `count` different numbers below `bound`, in increasing order. Floyd's way needs no list of all.
  std::vector<Index> subset(Index bound, Index count) {
    std::set<Index> chosen;
    for (Index last = bound - count; last < bound; ++last) {
      if (!chosen.insert(below(last + 1)).second) chosen.insert(last);
    }
    return {chosen.begin(), chosen.end()};
  }

  // Uniform on [−1, 1).
  double symmetric() {
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11U)) * 0x1p-52 - 1;
  }

 private:
  std::uint64_t state_;
};

// At most `count` positions below `size`, in increasing order. There is one from each of equal
// stretches, at a random place, so that neither sorted rows nor a period in them biases the sample.
inline std::vector<Index> spread_sample(Index size, Index count, std::uint64_t seed) {
  Random random(seed);
  count = std::min(count, size);
  std::vector<Index> positions(count);
  for (Index i = 0; i < count; ++i) {
    const Index first = i * size / count;
    positions[i] = first + random.below((i + 1) * size / count - first);
  }
  return positions;
}

// Some rows in increasing order, and the weight that each stands for.
struct Draw {
  std::vector<Index> places;
  Vec weights;
};

// At most `count` rows, each with a chance in proportion to its step in the running `totals`. There
// is one from each of equal stretches of the total, so a row that holds two stretches is sure to be
// drawn.
inline Draw draw_in_proportion(const Vec& totals, Span<double> weights, Index count,
                               Random& random) {
  const double stretch = totals(totals.size() - 1) / real(count);
  std::vector<Index> places;
  std::vector<double> stands_for;
  for (Index k = 0; k < count; ++k) {
    const double point = (real(k) + (1 + random.symmetric()) / 2) * stretch;
    const Index row = std::upper_bound(totals.begin(), totals.end() - 1, point) - totals.begin();
    if (places.empty() || places.back() != row) {
      places.push_back(row);
      stands_for.push_back(0);
    }
    const double part = totals(row) - (row > 0 ? totals(row - 1) : 0);
    if (part > 0) stands_for.back() += weight_at(weights, row) * stretch / part;
  }
  return {std::move(places), Eigen::Map<const Vec>(stands_for.data(), length(stands_for))};
}

}  // namespace tcakit
