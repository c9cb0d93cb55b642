#pragma once

#include <algorithm>

#include "base/matrix.h"

namespace tcakit {

// What terms or a method need of a space. The planner adds these up before any heavy work, and
// knows nothing else of the method.
struct Demand {
  double bytes = 0;
  double bytes_per_component = 0;
  double bytes_per_column = 0;   // of P, in either kind of space
  double bytes_per_feature = 0;  // on top of that, in a summed space
  Index squares = 0;   // a summed space's matrices with a row and a column for each feature
  Index losses = 0;    // the rank of what is subtracted from B
  bool rough = false;  // A has a term of full rank, which slows an iteration
  bool roomy = false;  // a larger basis pays: there are labels, or several solves
  double solves = 1;   // the expected time, in solves of TCA

  double iterated_bytes(Index columns, Index components) const {
    return bytes + bytes_per_component * real(components) + bytes_per_column * real(columns);
  }
  double summed_bytes(Index features, Index components) const {
    return iterated_bytes(features + 1, components) +
           (bytes_per_feature + 8 * real(squares * features)) * real(features);
  }
};

// `join` combines each pair of amounts.
template <class Join>
Demand joined(const Demand& a, const Demand& b, const Join& join) {
  return {join(a.bytes, b.bytes),
          join(a.bytes_per_component, b.bytes_per_component),
          join(a.bytes_per_column, b.bytes_per_column),
          join(a.bytes_per_feature, b.bytes_per_feature),
          join(a.squares, b.squares),
          join(a.losses, b.losses),
          a.rough || b.rough,
          a.roomy || b.roomy,
          std::max(a.solves, b.solves)};
}

// For parts that exist at the same time.
inline Demand operator+(const Demand& a, const Demand& b) {
  return joined(a, b, [](auto x, auto y) { return x + y; });
}

// For parts that take turns.
inline Demand either(const Demand& a, const Demand& b) {
  return joined(a, b, [](auto x, auto y) { return std::max(x, y); });
}

}  // namespace tcakit
