#include "predict/distinct.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/input.h"
#include "base/parallel.h"
#include "base/random.h"
#include "tcakit/chunked_predictor.h"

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
    // NaN has many spellings, and 0 has two.
    const double value = std::isnan(entry.value) ? HUGE_VAL : entry.value + 0.0;
    std::memcpy(&bits, &value, sizeof bits);
    hash = Random(Random(hash + entry.column).next() ^ bits).next();
  }
  return hash;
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

}  // namespace tcakit::prediction

namespace tcakit {

std::vector<std::uint64_t> fingerprints(const Chunk& chunk, Index n_domains, Index n_labels,
                                        const Runtime& runtime) {
  const Context context(runtime);
  check_layout(chunk.X, "a chunk of X");
  const std::vector<std::uint8_t> roles(std::max<Index>(n_domains, 0));
  TrainingSet set(context, chunk, {roles, chunk.X.cols, n_labels, 0, chunk.targets.rows == 0});
  return prediction::row_hashes(context, set);
}

std::vector<double> merge_copies(Span<std::uint64_t> hashes, Span<double> weights) {
  check_weights(weights, hashes.size);
  std::vector<std::pair<std::uint64_t, Index>> sorted;
  sorted.reserve(hashes.size);
  for (Index i = 0; i < hashes.size; ++i) {
    if (weight_at(weights, i) > 0) sorted.emplace_back(hashes[i], i);
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> totals(hashes.size);
  for (Index k = 0, first = 0; k < length(sorted); ++k) {
    if (sorted[k].first != sorted[first].first) first = k;
    totals[sorted[first].second] += weight_at(weights, sorted[k].second);
  }
  return totals;
}

}  // namespace tcakit
