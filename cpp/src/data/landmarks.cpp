
#include "base/random.h"
#include "data/training_set.h"

namespace tcakit {

std::vector<DomainRow> choose_landmarks(Span<Index> domain_sizes, Index n_landmarks,
                                        std::uint64_t seed) {
  const Index domains = domain_sizes.size;
  require(domains > 0 && *std::min_element(domain_sizes.begin(), domain_sizes.end()) > 0,
          "each domain needs at least one row");
  require(n_landmarks >= domains, "n_landmarks=", n_landmarks,
          " must be at least the number of domains, ", domains);

  // A tenth of the landmarks go to the domains in equal parts, the rest by size.
  const Index equal_part = std::max<Index>(1, n_landmarks / (10 * domains));
  Index spare_rows = std::accumulate(domain_sizes.begin(), domain_sizes.end(), Index{0});
  Index spare_landmarks = std::min(n_landmarks, spare_rows);
  for (const Index size : domain_sizes) {
    spare_rows -= std::min(size, equal_part);
    spare_landmarks -= std::min(size, equal_part);
  }

  Random random(seed);
  std::vector<DomainRow> chosen;
  for (Index domain = 0; domain < domains; ++domain) {
    const Index size = domain_sizes[domain];
    const Index spare = size - std::min(size, equal_part);
    const Index extra = spare > 0 ? spare_landmarks * spare / spare_rows : 0;
    spare_rows -= spare;
    spare_landmarks -= extra;
    for (const Index position : random.subset(size, size - spare + extra)) {
      chosen.push_back({domain, position});
    }
  }
  return chosen;
}

std::vector<Index> domain_sizes(const Domains& domains) {
  std::vector<Index> sizes(domains.count);
  for (const std::int32_t code : domains.codes) ++sizes[code];
  return sizes;
}

std::vector<Index> rows_at(const Domains& domains, const std::vector<DomainRow>& chosen) {
  // Each domain's positions, last first.
  std::vector<std::vector<Index>> wanted(domains.count);
  for (auto row = chosen.rbegin(); row != chosen.rend(); ++row) {
    wanted[row->domain].push_back(row->position);
  }

  std::vector<Index> rows;
  std::vector<Index> seen(domains.count);
  for (Index i = 0; i < length(domains.codes); ++i) {
    std::vector<Index>& positions = wanted[domains.codes[i]];
    const Index position = seen[domains.codes[i]]++;
    if (positions.empty() || positions.back() != position) continue;
    positions.pop_back();
    rows.push_back(i);
  }
  return rows;
}

}  // namespace tcakit
