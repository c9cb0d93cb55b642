#include "graph/trial.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/parallel.h"
#include "graph/neighbors.h"
#include "graph/ranking.h"

namespace tcakit {
namespace {

// A task searches this many of the references.
constexpr Index trial_slice = 4096;
// Two sums for one distance, in different orders, differ by less than this share.
constexpr double tie_margin = 1e-10;

Neighbors true_neighbors(const Context& context, const Rows& queries, const Rows& references,
                         Index k) {
  std::vector<std::vector<Match>> best(queries.count());
  std::mutex merging;
  parallel_blocks(context, references.count(), trial_slice, [&](Index first, Index count, int) {
    const Neighbors part =
        neighbors_of_few(context, queries, references.slice(first, count), std::min(k, count));
    const std::lock_guard<std::mutex> lock(merging);
    for (Index q = 0; q < queries.count(); ++q) {
      for (Index e = q * part.k; e < (q + 1) * part.k; ++e) {
        best[q].push_back({part.squared_distances[e], first + part.indices[e]});
      }
      std::sort(best[q].begin(), best[q].end());
      best[q].resize(std::min(k, length(best[q])));
    }
  });
  Neighbors truth{k, {}, {}};
  for (const std::vector<Match>& list : best) {
    for (const Match& match : list) {
      truth.indices.push_back(match.index);
      truth.squared_distances.push_back(match.distance);
    }
  }
  return truth;
}

}  // namespace

RecallTrial::RecallTrial(const Context& context, const Rows& queries, const Rows& references,
                         Index k, std::vector<Index> selves, Span<std::int32_t> classes)
    : queries_(queries),
      selves_(std::move(selves)),
      classes_(classes),
      truth_(true_neighbors(context, queries, references, k)) {
  if (!selves_.empty()) drop_selves(truth_, selves_);
}

Score RecallTrial::score(Neighbors found) const {
  if (found.k > truth_.k) drop_selves(found, selves_);
  const Index k = truth_.k;
  Index hits = 0;
  Index agreements = 0;
  for (Index first = 0; first < length(truth_.indices); first += k) {
    const double reach = truth_.squared_distances[first + k - 1] * (1 + tie_margin);
    const auto distances = found.squared_distances.begin() + first;
    hits += std::upper_bound(distances, distances + k, reach) - distances;
    if (classes_.empty()) continue;
    if (classes_[found.indices[first]] == classes_[truth_.indices[first]]) ++agreements;
  }
  return {real(hits) / real(length(truth_.indices)), real(agreements) / real(queries_.count())};
}

// The packed rows of a panel and of the queries, and five numbers for each of their neighbours.
double RecallTrial::bytes(const Rows& references, Index queries, Index k) {
  return neighbor_bytes(references) * real(simd::tile_size + queries) / real(references.count()) +
         5 * 8 * real(queries * k);
}

void drop_selves(Neighbors& neighbors, Span<Index> selves) {
  const Index k = neighbors.k--;
  Index kept = 0;
  for (Index q = 0; q * k < length(neighbors.indices); ++q) {
    const Index self = selves.empty() ? q : selves[q];
    for (Index e = q * k; kept < (q + 1) * neighbors.k; ++e) {
      if (neighbors.indices[e] == self) continue;
      neighbors.indices[kept] = neighbors.indices[e];
      neighbors.squared_distances[kept++] = neighbors.squared_distances[e];
    }
  }
  neighbors.indices.resize(kept);
  neighbors.squared_distances.resize(kept);
}

}  // namespace tcakit
