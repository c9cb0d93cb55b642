#include "solver/sizes.h"

#include <algorithm>

namespace tcakit {

double usual_passes(const SubspaceSettings& settings) {
  return 5 + 4 * static_cast<double>(settings.count) / static_cast<double>(settings.width);
}

// A graph term converges only if the basis can hold the directions in which K is large.
Index least_capacity(Index count, Index width, bool has_graph) {
  return 6 * count + width + (has_graph ? 200 : 48);
}

Index ample_capacity(Index count, Index width, Slack slack) {
  return 6 * count + 6 * width + static_cast<Index>(slack);
}

double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity) {
  const auto real = [](Index value) { return static_cast<double>(value); };
  const Index blocks = capacity == cols ? 2 * capacity : 7 * std::max(count + 2, width);
  return 8 * (real(rows + cols) * real(capacity + 16) + real(std::max(rows, cols)) * real(blocks) +
              11 * real(capacity) * real(capacity));
}

}  // namespace tcakit
