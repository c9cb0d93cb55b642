#include "graph/cell_tree.h"

#include "base/parallel.h"
#include "graph/ranking.h"

namespace tcakit {
namespace {

// Divides points into small cells by k-means, from the top down, in O(n log n) time.

struct Cell {
  std::vector<Index> members;  // in increasing order
  RowVec centre;
};

struct CellRules {
  Index capacity;  // cells are about half full
  Index copies;    // of a heap of equal points, only so many need be kept
  double scale;    // as for PointGroup
  std::uint64_t seed;
};

// Wider splits and more rounds give rounder cells, but cost more than the search then saves.
constexpr Index most_branches = 64, samples_per_branch = 48;
constexpr int split_rounds = 4;
// A part that keeps more of its parent than this is halved next, which bounds the depth.
constexpr double lopsided_share = 0.9;
// Threads share the split of a part with more points. Smaller parts are a task each.
constexpr Index shared_split = 16384;
constexpr Index points_per_task = 256;

struct Part {
  Cell cell;
  bool lopsided = false;
};

PointGroup group_of_centres(const Mat& centres, const RowVec& origin, double scale) {
  std::vector<Index> numbers = positions(centres.rows());
  return {centres, numbers.data(), origin, scale};
}

// Lloyd's rounds, from some of the sample's points. A centre that wins no point stays where it is.
Mat trained_centres(const Context& context, const Mat& sample, const RowVec& origin, Index count,
                    double scale, std::uint64_t seed) {
  Mat centres = sample(spread_sample(sample.rows(), count, seed), all);
  for (int round = 0; round < split_rounds; ++round) {
    context.poll();
    Shortlists nearest(sample, 1);
    group_of_centres(centres, origin, scale).scan(context, nearest);
    Mat sums = Mat::Zero(count, sample.cols());
    Vec sizes = Vec::Zero(count);
    for (Index i = 0; i < sample.rows(); ++i) {
      sums.row(nearest.at(i, 0)) += sample.row(i) - origin;
      ++sizes(nearest.at(i, 0));
    }
    for (Index c = 0; c < count; ++c) {
      if (sizes(c) > 0) centres.row(c) = origin + sums.row(c) / sizes(c);
    }
  }
  return centres;
}

// A part keeps the centre that won its points. Their mean could be dragged off by one outlier.
std::vector<Part> split_by_centres(const Context& context, const Rows& points,
                                   const std::vector<Index>& members, const CellRules& rules) {
  const Index size = length(members);
  const Index branches = std::min(2 * size / rules.capacity, most_branches);
  Random random(rules.seed + members[0] + points.count() * size);
  std::vector<Index> sampled = spread_sample(size, branches * samples_per_branch, random.next());
  for (Index& position : sampled) position = members[position];
  const Mat sample = gather(points, sampled.data(), length(sampled));
  const RowVec origin = dense_centre(Rows(view_of(sample)));
  const Mat centres =
      trained_centres(context, sample, origin, branches, rules.scale, random.next());

  const PointGroup group = group_of_centres(centres, origin, rules.scale);
  std::vector<std::uint32_t> winners(size);
  parallel_blocks(context, size, points_per_task, [&](Index first, Index count, int) {
    const Mat block = gather(points, &members[first], count);
    Shortlists nearest(block, 1);
    group.scan(context, nearest);
    for (Index i = 0; i < count; ++i) winners[first + i] = nearest.at(i, 0);
  });
  std::vector<Part> parts(branches);
  for (Index i = 0; i < size; ++i) parts[winners[i]].cell.members.push_back(members[i]);
  for (Index c = 0; c < branches; ++c) {
    parts[c].cell.centre = centres.row(c);
    parts[c].lopsided = real(length(parts[c].cell.members)) > lopsided_share * real(size);
  }
  return parts;
}

// Halves the points along the line from the first to the furthest. If all are equal, it keeps only
// the first few, as a tie goes to the lower index.
std::vector<Part> split_in_half(const Context& context, const Rows& points,
                                std::vector<Index> members, const CellRules& rules) {
  const RowVec start = gather(points, members.data(), 1);
  RowVec offset(points.cols());
  const auto for_each_offset = [&](const std::vector<Index>& list, const auto& visit) {
    for (Index i = 0; i < length(list); ++i) {
      if (i % points_per_task == 0) context.poll();
      points.read(list[i], offset.data());
      offset -= start;
      visit(list[i]);
    }
  };
  RowVec direction;
  double reach = 0;
  for_each_offset(members, [&](Index) {
    const double distance = offset.lpNorm<Eigen::Infinity>();
    if (distance <= reach) return;
    reach = distance;
    direction = offset / distance;
  });
  if (reach == 0 && length(members) > rules.copies) {
    members.resize(rules.copies);
    return {{{std::move(members), start}}};
  }

  std::vector<std::pair<double, Index>> along;
  for_each_offset(members, [&](Index member) {
    along.emplace_back(reach > 0 ? offset.dot(direction) : 0, member);
  });
  const Index half = length(along) / 2;
  std::nth_element(along.begin(), along.begin() + half, along.end());
  std::vector<Part> parts(2);
  for (Index i = 0; i < length(along); ++i) {
    parts[i < half ? 0 : 1].cell.members.push_back(along[i].second);
  }
  for (Part& part : parts) {
    Cell& cell = part.cell;
    std::sort(cell.members.begin(), cell.members.end());
    cell.centre = start;
    for_each_offset(cell.members,
                    [&](Index) { cell.centre += offset / real(length(cell.members)); });
  }
  return parts;
}

std::vector<Part> split(const Context& context, const Rows& points, Part part,
                        const CellRules& rules) {
  std::vector<Index>& members = part.cell.members;
  if (length(members) <= rules.capacity) return {std::move(part)};
  return part.lopsided ? split_in_half(context, points, std::move(members), rules)
                       : split_by_centres(context, points, members, rules);
}

// Cells that were split from one parent are adjacent. They do not depend on the threads.
std::vector<Cell> partition(const Context& context, const Rows& points, const CellRules& rules) {
  std::vector<Part> parts{{{std::vector<Index>(points.count()), dense_centre(points)}}};
  std::iota(parts[0].cell.members.begin(), parts[0].cell.members.end(), 0);
  const auto too_large = [&](const Part& part) {
    return length(part.cell.members) > rules.capacity;
  };
  while (std::any_of(parts.begin(), parts.end(), too_large)) {
    std::vector<std::vector<Part>> children(parts.size());
    for (Index p = 0; p < length(parts); ++p) {
      if (length(parts[p].cell.members) <= shared_split) continue;
      children[p] = split(context, points, std::move(parts[p]), rules);
    }
    parallel_for(context, length(parts), [&](Index p, int) {
      if (!children[p].empty()) return;
      children[p] = split(context.serial(), points, std::move(parts[p]), rules);
    });
    parts.clear();
    for (std::vector<Part>& siblings : children) {
      for (Part& part : siblings) {
        if (!part.cell.members.empty()) parts.push_back(std::move(part));
      }
    }
  }
  std::vector<Cell> cells;
  cells.reserve(parts.size());
  for (Part& part : parts) cells.push_back(std::move(part.cell));
  return cells;
}

// Cells of centres are smaller than cells of points, as a miss among them loses a whole cell.
constexpr Index least_upper_capacity = 4, upper_capacity = 64;
// Every query scans all cells of the last level.
constexpr Index most_top_cells = 8;

// The cells of centres in which to look for a query's nearest `probes` centres.
Index upper_probes(Index probes) {
  constexpr Index spare = 3;
  return spare + probes / 2;
}

// The power of two that brings a typical point's distance from the centre to about 1.
double unit_scale(const Rows& points, std::uint64_t seed) {
  constexpr Index samples = 255;
  const RowVec centre = dense_centre(points);
  std::vector<double> reaches;
  for (const Index row : spread_sample(points.count(), samples, seed)) {
    const double reach = (gather(points, &row, 1) - centre).lpNorm<Eigen::Infinity>();
    if (std::isnormal(reach)) reaches.push_back(reach);
  }
  if (reaches.empty()) return 1;
  std::sort(reaches.begin(), reaches.end());
  return std::ldexp(1.0, -std::ilogb(reaches[reaches.size() / 2]));
}

// Scans the cells at these places of each query's list. Each cell is read once, for all its
// visitors.
void scan_cells(const Context& context, const std::vector<PointGroup>& cells,
                const Shortlists& probed, Index first_place, Index end_place, Shortlists& lists) {
  const auto for_each_visit = [&](const auto& visit) {
    for (std::int32_t query = 0; query < probed.queries(); ++query) {
      for (Index place = first_place; place < end_place; ++place) {
        if (probed.at(query, place) != Shortlists::none) visit(query, probed.at(query, place));
      }
    }
  };
  // A counting sort, which moves each cell's mark from the start of its visitors to their end.
  std::vector<Index> marks(cells.size() + 1);
  for_each_visit([&](std::int32_t, Index cell) { ++marks[cell + 1]; });
  std::partial_sum(marks.begin(), marks.end(), marks.begin());
  std::vector<std::int32_t> visitors(marks.back());
  for_each_visit([&](std::int32_t query, Index cell) { visitors[marks[cell]++] = query; });
  for (Index cell = 0, start = 0; cell < length(cells); start = marks[cell++]) {
    if (marks[cell] > start)
      cells[cell].scan(context, lists, {&visitors[start], marks[cell] - start});
  }
}

}  // namespace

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

CellTree::CellTree(const Context& context, const Rows& points, Index k, std::uint64_t seed) {
  CellRules rules{2 * cell_size, k, unit_scale(points, seed), seed};
  Mat centres;
  while (levels_.size() < 2 || length(levels_.back()) > most_top_cells) {
    const Rows rows = levels_.empty() ? points : Rows(view_of(centres));
    const std::vector<Cell> cells = partition(context, rows, rules);
    std::vector<PointGroup>& groups = levels_.emplace_back(cells.size());
    Mat next_centres(length(cells), points.cols());
    parallel_for(context, length(cells), [&](Index c, int) {
      const std::vector<Index>& members = cells[c].members;
      groups[c] = {gather(rows, members.data(), length(members)), members.data(), cells[c].centre,
                   rules.scale};
      next_centres.row(c) = cells[c].centre;
    });
    centres = std::move(next_centres);
    // Even a few centres are split, so that groups that lie far apart get origins of their own.
    rules.capacity = std::clamp(centres.rows() / 2, least_upper_capacity, upper_capacity);
  }
}

Shortlists CellTree::search(const Context& context, const Mat& queries, Index probes,
                            Index size) const {
  return search_level(context, 0, queries, probes, size);
}

Shortlists CellTree::home_cells(const Context& context, const Mat& queries) const {
  return search_level(context, 1, queries, 1, 1);
}

Shortlists CellTree::search_level(const Context& context, Index level, const Mat& queries,
                                  Index probes, Index size) const {
  const std::vector<PointGroup>& cells = levels_[level];
  Shortlists lists(queries, size);
  if (level + 1 == length(levels_) || probes >= length(cells)) {
    for (const PointGroup& cell : cells) cell.scan(context, lists);
    return lists;
  }
  const Shortlists probed = search_level(context, level + 1, queries, upper_probes(probes), probes);
  // The nearest cell comes first, so that few points of the others enter a list.
  scan_cells(context, cells, probed, 0, 1, lists);
  scan_cells(context, cells, probed, 1, probes, lists);
  return lists;
}

// Four bytes a value, and half as much again for part-filled strips and for centres. While it is
// built, a point's number stands in up to five lists.
double CellTree::bytes(Index points, Index cols) { return real(points) * (6 * real(cols) + 40); }

}  // namespace tcakit
