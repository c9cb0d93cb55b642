#pragma once

// The approximate search at a given effort: cells give each query a shortlist, and true distances
// rank it.

#include <optional>

#include "graph/cell_tree.h"
#include "graph/postings.h"
#include "graph/ranking.h"
#include "graph/sketch.h"
#include "graph/trial.h"

namespace tcakit {

struct Effort {
  Index probes;     // the cells that a query looks into
  Index shortlist;  // the candidates that it keeps from them
};

class ApproximateSearch {
 public:
  // Unless `sketched`, the cells hold the references' own columns.
  ApproximateSearch(const Context& context, const Rows& references, Index k, bool sketched,
                    const RecallTrial& trial, std::uint64_t seed);

  Neighbors search(const Context& context, const Rows& queries, Effort effort) const;
  // With the references as the queries.
  Neighbors search_own(const Context& context, Effort effort) const;

  Index k() const { return k_; }
  bool sketched() const { return sketch_.has_value(); }
  // In proportion to the time that a query takes.
  double cost(Effort effort) const;

  static double bytes(const Rows& references, bool sketched);
  static double bytes_per_thread(const Rows& references, bool sketched, Effort effort);

 private:
  // Queries, and the same as points of the cells' space.
  struct Queries {
    Rows rows, points;
  };

  Rows own_points() const { return sketch_ ? Rows(view_of(sketches_)) : references_; }
  Mat read_points(const Rows& points) const;
  std::vector<Index> order_by_cell(const Context& context, const Rows& points) const;
  std::vector<std::vector<Match>> search_batch(const Context& context, const Queries& batch,
                                               Effort effort) const;
  Neighbors search_all(const Context& context, const Queries& queries, Effort effort) const;

  Rows references_;
  Index k_;
  std::optional<Sketch> sketch_;
  Mat sketches_;  // of the references
  CellTree tree_;
  std::optional<Postings> postings_;
  double rest_cosine_ = 1;  // between what the sketch leaves out of a row and of its neighbours
};

}  // namespace tcakit
