#pragma once

#include "graph/cell_tree.h"
#include "graph/ranking.h"

namespace tcakit {

// Wide rows as short points with nearly the same distances: their leading principal components,
// and then the length of the rest, which those leave out.

class Sketch {
 public:
  static constexpr Index most_components = 127;

  // Narrower rows are searched as they are.
  static bool pays(Index cols) { return 2 * cols > 3 * most_components; }

  Sketch(const Context& context, const Rows& rows, std::uint64_t seed);

  // A row's point depends on neither the other rows nor the threads.
  Mat points(const Context& context, const Rows& rows) const;

  // Beside the points.
  static double bytes(const Rows& rows);

 private:
  struct SplitRows {
    Mat values;   // of the columns in use, less the centre
    Vec outside;  // each row's sum of squares in the other columns
  };

  SplitRows read(const Rows& rows) const;

  std::vector<Index> columns_;  // the commonest columns of sparse rows; empty for all
  RowVec centre_;
  Mat basis_;
};

// For each column of sparse rows, the rows that hold it. Neighbours among texts are those that
// share rare words, which no short sketch can show.

class Postings {
 public:
  Postings(const Context& context, const Rows& references);

  // For each query, up to `size` references that are nearest by the columns that it has time for.
  // It reads at most `budget` entries a query, on the calling thread.
  std::vector<std::vector<std::uint32_t>> search(const Rows& queries, Index budget,
                                                 Index size) const;

  static double bytes(const Rows& references);

 private:
  struct Holder {
    std::uint32_t row;
    float share;  // the value over the row's length, which float32 can always hold
  };
  // One of a query's columns.
  struct Clue {
    double worth;  // its likely part of a dot product, for each entry read
    double value;
    Index first, end;  // among the holders
  };

  std::vector<Clue> clues_of(const std::vector<Entry>& query) const;

  std::vector<Index> columns_;  // those in use, in increasing order
  std::vector<Index> starts_;
  std::vector<Holder> holders_;
  std::vector<double> lengths_;
};

// The approximate search at a given effort: cells give each query a shortlist, and true distances
// rank it.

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
