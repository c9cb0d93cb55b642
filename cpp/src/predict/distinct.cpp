#include "predict/distinct.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"

namespace tcakit::prediction {
namespace {

// All that tells one row from another. The domain and the label go in columns below 0.
void read_identity(const TrainingSet& set, const Labels& labels, Index row,
                   std::vector<Entry>& identity) {
  set.rows().read(row, identity);
  identity.push_back({-1, real(set.domains().codes[row])});
  identity.push_back({-2, real(labels.codes[row])});
  for (Index j = 0; j < labels.values.cols(); ++j) identity.push_back({-3, labels.values(row, j)});
}

std::uint64_t hash_of(const std::vector<Entry>& identity) {
  std::uint64_t hash = 0;
  for (const Entry& entry : identity) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &entry.value, sizeof bits);
    hash = Random(Random(hash + entry.column).next() ^ bits).next();
  }
  return hash;
}

bool same_entry(const Entry& a, const Entry& b) {
  return a.column == b.column && a.value == b.value;
}

}  // namespace

std::vector<std::uint64_t> row_hashes(const Context& context, TrainingSet& set) {
  const Labels& labels = set.labels();
  const Index count = set.rows().count();
  std::vector<std::uint64_t> hashes(count);
  const Index block = rows_per_task(set.rows().stored_values() / count);
  parallel_blocks(context, count, block, [&](Index first, Index size, int) {
    std::vector<Entry> identity;
    for (Index i = first; i < first + size; ++i) {
      read_identity(set, labels, i, identity);
      hashes[i] = hash_of(identity);
    }
  });
  return hashes;
}

DistinctRows distinct_rows(const Context& context, TrainingSet& set) {
  const Labels& labels = set.labels();
  const Index count = set.rows().count();
  std::vector<std::pair<std::uint64_t, Index>> hashes;
  hashes.reserve(count);
  for (const std::uint64_t hash : row_hashes(context, set))
    hashes.emplace_back(hash, length(hashes));
  std::sort(hashes.begin(), hashes.end());

  std::vector<double> totals(count);
  std::vector<Entry> original;
  std::vector<Entry> candidate;
  for (Index k = 0, start = 0; k < count; ++k) {
    context.poll();
    if (hashes[k].first != hashes[start].first) start = k;
    const Index row = hashes[k].second;
    Index owner = hashes[start].second;
    if (owner != row) {
      read_identity(set, labels, owner, original);
      read_identity(set, labels, row, candidate);
      const bool is_copy = std::equal(original.begin(), original.end(), candidate.begin(),
                                      candidate.end(), same_entry);
      if (!is_copy) owner = row;
    }
    totals[owner] += weight_at(set.weights(), row);
  }

  DistinctRows distinct;
  for (Index i = 0; i < count; ++i) {
    if (totals[i] == 0) continue;
    distinct.places.push_back(i);
    distinct.weights.push_back(totals[i]);
  }
  return distinct;
}

}  // namespace tcakit::prediction
