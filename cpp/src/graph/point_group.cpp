#include "graph/point_group.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tcakit {

Shortlists::Shortlists(const Mat& queries, Index size)
    : queries_(queries), size_(size), scratch_(simd::most_scanned * queries.cols()) {
  constexpr std::uint64_t largest_float_bits = 0x7f7fffff;
  entries_.assign(queries.rows() * size, largest_float_bits << 32U | none);
}

PointGroup::PointGroup(const Mat& points, const Index* numbers, RowVec origin, double scale)
    : offsets_(round_up(points.rows(), simd::point_strip) * points.cols()),
      numbers_(numbers, numbers + points.rows()),
      origin_(std::move(origin)),
      scale_(scale) {
  constexpr Index strip = simd::point_strip;
  constexpr double bound = simd::largest_offset;
  const Index depth = points.cols();
  std::fill_n(offsets_.data() + offsets_.size() - strip * depth, strip * depth, HUGE_VALF);
  for (Index i = 0; i < points.rows(); ++i) {
    float* const point = offsets_.data() + i / strip * strip * depth + i % strip;
    for (Index k = 0; k < depth; ++k) {
      point[k * strip] =
          static_cast<float>(std::clamp((points(i, k) - origin_(k)) * scale, -bound, bound));
    }
  }
}

void PointGroup::scan(const Context& context, Shortlists& lists,
                      Span<std::int32_t> visitors) const {
  context.simd().scan_points({offsets_.data(), numbers_.data(), length(numbers_), origin_.size(),
                              origin_.data(), scale_, lists.queries_.data(), visitors.data,
                              visitors.size, lists.entries_.data(), lists.size_,
                              lists.scratch_.data()});
}

void PointGroup::scan(const Context& context, Shortlists& lists) const {
  std::vector<std::int32_t> everyone(lists.queries());
  std::iota(everyone.begin(), everyone.end(), 0);
  scan(context, lists, everyone);
}

}  // namespace tcakit
