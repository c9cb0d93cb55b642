#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "tcakit/views.h"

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

}  // namespace tcakit
