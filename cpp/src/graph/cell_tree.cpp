#include "graph/cell_tree.h"

#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "graph/partition.h"
#include "graph/sampling.h"

namespace tcakit {
namespace {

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
