#include "graph/ranking.h"

#include <mutex>

#include "base/parallel.h"
#include "graph/neighbors.h"

namespace tcakit {
namespace {

// So many values of the queries are held at once, and stay in cache.
constexpr Index held_values = 32768;

// Both kinds of meter hold some queries, and measure them against one reference at a time.
class DenseMeter {
 public:
  DenseMeter(const Context& context, const Rows& queries)
      : simd_(context.simd()),
        queries_(queries.count(), queries.cols()),
        reference_(queries.cols()) {
    queries.read(0, queries_);
  }

  void take(const Rows& references, Index row) { references.read(row, reference_.data()); }
  double distance(Index query) const {
    return simd_.squared_distance(queries_.row(query).data(), reference_.data(), reference_.size());
  }

 private:
  const simd::Table& simd_;
  Mat queries_;
  Vec reference_;
};

class SparseMeter {
 public:
  explicit SparseMeter(const Rows& queries) : queries_(queries.count()) {
    for (Index q = 0; q < queries.count(); ++q) queries.read(q, queries_[q]);
  }

  void take(const Rows& references, Index row) { references.read(row, reference_); }
  double distance(Index query) const {
    double sum = 0;
    merge_entries(queries_[query], reference_,
                  [&](Index, double x, double y) { sum += (x - y) * (x - y); });
    return sum;
  }

 private:
  std::vector<std::vector<Entry>> queries_;
  std::vector<Entry> reference_;
};

// Close queries share candidates, so the pairs are taken by reference, and each is read once.
template <class Meter>
void measure_candidates(Meter meter, const Rows& references,
                        const std::vector<std::uint32_t>* candidates, Index count,
                        std::vector<Match>* matches) {
  std::vector<std::uint64_t> pairs;  // the reference above the query
  for (std::uint32_t q = 0; q < count; ++q) {
    for (const std::uint64_t reference : candidates[q]) pairs.push_back(reference << 32U | q);
    matches[q].reserve(candidates[q].size());
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  Index taken = -1;
  for (const std::uint64_t pair : pairs) {
    const auto reference = static_cast<Index>(pair >> 32U);
    const auto query = static_cast<std::uint32_t>(pair);
    if (reference != taken) meter.take(references, reference);
    taken = reference;
    matches[query].push_back({meter.distance(query), reference});
  }
}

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

bool mostly_zero(const Rows& rows) {
  // A step of the merge of two sparse rows takes as long as about this many dense columns.
  constexpr double columns_per_entry = 32;
  return rows.sparse() &&
         columns_per_entry * real(rows.stored_values()) < real(rows.count()) * real(rows.cols());
}

std::vector<std::vector<Match>> rank_candidates(const Context& context, const Rows& queries,
                                                const Rows& references,
                                                const Candidates& candidates, Index k) {
  std::vector<std::vector<Match>> matches(queries.count());
  if (mostly_zero(references)) {
    measure_candidates(SparseMeter(queries), references, candidates.data(), queries.count(),
                       matches.data());
  } else {
    const Index block = ceil_div(held_values, queries.cols());
    for (Index first = 0; first < queries.count(); first += block) {
      const Index count = std::min(block, queries.count() - first);
      measure_candidates(DenseMeter(context, queries.slice(first, count)), references,
                         &candidates[first], count, &matches[first]);
    }
  }
  for (std::vector<Match>& list : matches) {
    std::sort(list.begin(), list.end());
    list.resize(std::min(k, length(list)));
  }
  return matches;
}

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
