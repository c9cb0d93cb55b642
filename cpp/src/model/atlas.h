#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// What LocalTCA keeps so that a new domain can join its rows, as in Symphony (Kang et al., 2021):
// soft clusters of their directions, from coarse to fine. In each round, the new domain's mean in a
// cluster moves to the stored mean.
struct Atlas {
  Atlas() = default;
  Atlas(const Context& context, Mat points, const Vec& weights, Index rounds);

  // Learns the moves of a new domain from its points, and moves them.
  void join(const Context& context, Mat& points, const Vec& weights);
  void move(const Context& context, Mat& points) const;

  RowVec origin;
  std::vector<Index> sizes;  // each round's number of clusters
  // A row or an entry for each cluster, round after round.
  Mat centres, means;
  RowVec shares;
  // Empty until a domain has joined.
  RowVec own_origin;
  Mat moves;
};

}  // namespace tcakit
