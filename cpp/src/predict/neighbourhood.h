#pragma once

// What the nearest neighbours within a sample of encoded rows are used for.

#include <cstdint>
#include <vector>

#include "predict/encoding.h"
#include "predict/tuning.h"
#include "tcakit/pairwise.h"

namespace tcakit::prediction {

class Neighbourhood {
 public:
  // The block must outlive the neighbourhood.
  Neighbourhood(const Context& context, const Block& block, const Tuning& tuning);

  // For each row, the first of the rows that it is a near copy of, which may be itself.
  const std::vector<Index>& originals() const { return originals_; }

  // Random mixtures of a row with two near ones that are no copies of it, so that none is a row.
  // `recipes` gets each one's originals with their parts, its own row's first.
  Block landmarks(const Context& context, Index count, std::uint64_t seed,
                  std::vector<std::vector<Entry>>* recipes = nullptr) const;

 private:
  std::vector<Index> partners(Index row, Index start) const;

  const Block& block_;
  Neighbors neighbors_;
  Index k_ = 0;
  std::vector<Index> originals_;
};

// The normalised Laplacian 𝓛 = D^−½ (D − M) D^−½, where M is 1 between two rows if either is a
// neighbour of the other. It has no rows if there are too few for a graph.
SparseMatrix graph_of(const Context& context, const Block& block, const Tuning& tuning);

// Fᵀ𝓛F / n for the centred features F of those rows.
Mat roughness(const Context& context, const SparseMatrix& graph, Mat features);

}  // namespace tcakit::prediction
