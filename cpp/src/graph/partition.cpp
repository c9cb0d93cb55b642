#include "graph/partition.h"

#include <numeric>

#include "base/parallel.h"
#include "graph/point_group.h"
#include "graph/sampling.h"

namespace tcakit {
namespace {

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

}  // namespace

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

}  // namespace tcakit
