#pragma once

// Clusters that the domains have in common, found on a sample of the rows. docs/methods.md has the
// steps in words.

#include "data/training_set.h"

namespace tcakit {

// The sample, for domains of these sizes. Each gives equally many rows, or all that it has.
std::vector<DomainRow> choose_cluster_sample(Span<Index> domain_sizes, std::uint64_t seed);

struct SharedClusters {
  std::vector<Index> rows;  // of the set, domain after domain
  // Several clusterings of those rows. A row has −1 if its domain does not share its cluster.
  std::vector<std::vector<Index>> members;
  Mat features;  // the rows' leading kernel principal components
};

// The set must have two domains or more.
SharedClusters find_shared_clusters(const Context& context, const TrainingSet& set,
                                    const Options& options);

// The most clusters that the clusterings have together, and the most rows in the sample.
constexpr Index most_shared_clusters = 16 + 24 + 32 + 1;
Index most_clustered_rows(const TrainingSet& set);
double shared_cluster_bytes(const TrainingSet& set);

}  // namespace tcakit
