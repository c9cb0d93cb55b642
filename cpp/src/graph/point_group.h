#pragma once

// A few hundred points in float32, and the lists of nearest points that a scan of them updates.

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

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

}  // namespace tcakit
