#include "chunks/samples.h"

#include <algorithm>
#include <numeric>

#include "chunks/pivoting.h"
#include "data/shared_clusters.h"
#include "kernel/gamma.h"

namespace tcakit {
namespace {

// Pseudo-labels come from at most so many labelled rows, which hold at most so many values.
constexpr Index most_references = 50'000, most_reference_values = 1 << 25;

// Labelled rows, drawn as landmarks are so that no class is missed, and the search's trial rows.
std::vector<DomainRow> choose_references(const std::vector<Index>& sizes, Index count,
                                         std::uint64_t seed) {
  std::vector<DomainRow> chosen = choose_landmarks({&sizes[1], length(sizes) - 1}, count, seed);
  for (DomainRow& row : chosen) ++row.domain;
  for (const Index position : trial_rows(sizes[0], 1, seed)) chosen.push_back({0, position});
  return chosen;
}

}  // namespace

Samples draw_samples(Population& population, const Options& options, bool has_landmarks) {
  const Shape& shape = population.shape();
  const Index count = options.n_landmarks.value_or(most_chunk_pivots);
  Samples samples;
  samples.landmarks.picked = pick_examples(population, {true, false}, [&](const auto& sizes) {
    require(*std::min_element(sizes.begin(), sizes.end()) > 0,
            "a domain has no weight: sample_weight is zero on all of its rows");
    samples.rows_with_weight = std::accumulate(sizes.begin(), sizes.end(), Index{0});
    require(samples.rows_with_weight > 1,
            "X has 1 sample of positive weight; a fit needs 2 rows or more");
    return has_landmarks ? std::vector<DomainRow>() : choose_landmarks(sizes, count, options.seed);
  });
  if (!options.kernel.gamma && is_distance_kernel(options.kernel.type)) {
    samples.for_gamma.picked = pick_examples(population, {false, false}, [&](const auto& sizes) {
      std::vector<DomainRow> chosen;
      for (const Index row : gamma_sample(sizes[0], shape.n_features)) chosen.push_back({0, row});
      return chosen;
    });
  }
  if (options.method == Method::jda) {
    const Index most = std::min(most_references, most_reference_values / shape.n_features);
    samples.references.picked = pick_examples(population, {false, true}, [&](const auto& sizes) {
      return choose_references(sizes, std::max({most, count, shape.width}), options.seed);
    });
  }
  if (options.method == Method::local_tca) {
    samples.for_clusters.picked = pick_examples(population, {true, false}, [&](const auto& sizes) {
      return choose_cluster_sample(sizes, options.seed);
    });
  }
  const std::array drawn{&samples.landmarks, &samples.for_gamma, &samples.references,
                         &samples.for_clusters};
  std::vector<Index> numbers;
  for (const Drawn* sample : drawn) {
    for (const Picked::Example& one : sample->picked.examples) numbers.push_back(one.number);
  }
  if (numbers.empty()) return samples;
  const Rows rows = population.fetch(numbers);
  Index first = 0;
  for (Drawn* sample : drawn) {
    sample->rows = rows.slice(first, length(sample->picked.examples));
    first += sample->rows.count();
  }
  return samples;
}

}  // namespace tcakit
