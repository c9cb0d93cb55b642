#pragma once

// For each column of sparse rows, the rows that hold it. Neighbours among texts are those that
// share rare words, which no short sketch can show.

#include <vector>

#include "base/rows.h"

namespace tcakit {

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

}  // namespace tcakit
