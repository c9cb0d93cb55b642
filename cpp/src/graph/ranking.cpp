#include "graph/ranking.h"

#include <algorithm>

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

}  // namespace tcakit
