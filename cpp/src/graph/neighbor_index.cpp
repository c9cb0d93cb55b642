#include "graph/neighbor_index.h"

#include "base/forecast.h"
#include "base/input.h"
#include "base/random.h"
#include "graph/neighbors.h"

namespace tcakit {

Search search_for(const Options& options) {
  return {options.neighbor_search == NeighborSearch::approximate ||
              (options.neighbor_search == NeighborSearch::automatic && options.n_landmarks),
          options.seed};
}

std::vector<Index> trial_rows(Index n_queries, Index k, std::uint64_t seed) {
  Random random(seed);
  const Index count = std::min<Index>(n_queries, k < 4 ? 512 : 256);
  std::vector<Index> rows(count);
  for (Index i = 0; i < count; ++i) {
    const Index first = i * n_queries / count;
    rows[i] = first + random.below((i + 1) * n_queries / count - first);
  }
  return rows;
}

NeighborIndex::NeighborIndex(const Context& /*context*/, const Rows& references,
                             const Rows& /*trial*/, Index k, Search /*search*/,
                             Span<std::int32_t> /*classes*/)
    : references_(references), k_(k) {}

Neighbors NeighborIndex::search(const Context& context, const Rows& queries) const {
  return neighbors_among(context, queries, references_, k_);
}

std::optional<double> NeighborIndex::recall() const { return std::nullopt; }

bool NeighborIndex::warn_if_poor(const Context& /*context*/) const { return false; }

double NeighborIndex::bytes(Index references, Index cols, Index /*k*/) {
  return 9 * real(references) * real(cols + 1);
}

Neighbors search_within(const Context& context, const Rows& rows, Index k, Search /*search*/) {
  if (rows.count() >= forecast_rows) {
    warn_if_long(context, seconds_for_neighbors(context, rows),
                 text("the exact neighbour graph of ", rows.count(), " rows"),
                 "; set neighbor_search='approximate' for linear time, give graph=, or set "
                 "graph_weight=0");
  }
  return neighbors_within(context, rows, k);
}

double search_bytes(const Rows& rows, Index /*k*/, Search /*search*/) {
  return neighbor_bytes(rows);
}

Neighbors nearest_neighbors(const MatrixView& X, Index n_neighbors, const Runtime& runtime,
                            NeighborSearch search, std::uint64_t seed) {
  const Context context(runtime);
  context.enter("graph");
  require(search <= NeighborSearch::approximate, "the neighbor_search is unknown");
  check_matrix(context, X, "X");
  check_neighbor_count(n_neighbors, X.rows);
  if (search != NeighborSearch::approximate) return neighbors_within(context, Rows(X), n_neighbors);
  return search_within(context, Rows(X), n_neighbors, {true, seed});
}

}  // namespace tcakit
