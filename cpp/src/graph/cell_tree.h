#pragma once

#include "base/buffer.h"
#include "base/rows.h"

namespace tcakit {

// A few hundred points in float32, and the lists of nearest points that a scan of them updates.

// For each of some queries, the nearest points so far. A tie goes to the lower number, so the order
// of the scans does not matter.
class Shortlists {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  // The queries must outlive the lists.
  Shortlists(const Mat& queries, Index size);

  Index queries() const { return queries_.rows(); }
  Index size() const { return size_; }
  // A point's number, nearest first, or `none` past the last that was found.
  std::uint32_t at(Index query, Index place) const {
    return static_cast<std::uint32_t>(entries_[query * size_ + place]);
  }

 private:
  friend class PointGroup;

  const Mat& queries_;
  Index size_;
  std::vector<std::uint64_t> entries_;
  std::vector<float> scratch_;
};

// The points are held as offsets from an origin among them, so a large offset costs no digits.
class PointGroup {
 public:
  PointGroup() = default;
  // Groups that feed one list must have one scale, which brings their offsets into float32's range.
  PointGroup(const Mat& points, const Index* numbers, RowVec origin, double scale);

  // Offers the points to the lists of the visitors, which are positions among the queries.
  void scan(const Context& context, Shortlists& lists, Span<std::int32_t> visitors) const;
  void scan(const Context& context, Shortlists& lists) const;

 private:
  Buffer<float> offsets_;
  std::vector<std::uint32_t> numbers_;
  RowVec origin_;
  double scale_ = 1;
};

// Points in cells, whose centres are in cells again, and so on up to a handful. A query looks into
// the few cells with the nearest centres at each level, so its cost grows only with log n.

class CellTree {
 public:
  // The mean number of points in a cell, roughly. None holds more than twice as many.
  static constexpr Index cell_size = 128;

  // It can give a query at least `k` points, if there are so many.
  CellTree(const Context& context, const Rows& points, Index k, std::uint64_t seed);

  // The nearest `size` points in `probes` cells. These two work on the calling thread, and are
  // fastest if the queries are close to each other.
  Shortlists search(const Context& context, const Mat& queries, Index probes, Index size) const;
  // A cell near each query. Cells with close numbers tend to be close.
  Shortlists home_cells(const Context& context, const Mat& queries) const;

  Index cells() const { return length(levels_[0]); }

  static double bytes(Index points, Index cols);

 private:
  Shortlists search_level(const Context& context, Index level, const Mat& queries, Index probes,
                          Index size) const;

  // The points of each level but the first are the centres of the cells of the one before.
  std::vector<std::vector<PointGroup>> levels_;
};

}  // namespace tcakit
