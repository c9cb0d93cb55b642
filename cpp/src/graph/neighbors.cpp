#include "graph/neighbors.h"

#include <array>
#include <cmath>

#include "base/check.h"
#include "base/forecast.h"
#include "base/parallel.h"
#include "graph/candidates.h"
#include "kernel/schedule.h"
#include "kernel/tile.h"

namespace tcakit {
namespace {

using Terms = Eigen::Array<double, tile_size, 1>;

// Offers a tile's right rows to its left rows and, within one set, the reverse. The lists number
// the right panel's rows from `left`.
void search_tile(const Context& context, const PanelPair<double>& pair, Index left,
                 CandidateLists& lists, double* scratch, int worker) {
  const bool mutual = &pair.left == &pair.right;
  const auto tile = distance_tile(context, pair, scratch);
  // Shrunken norms turn each distance into a lower bound, so no neighbour is screened out.
  const double slack = distance_slack(pair.left.cols());
  const Terms row_terms = Eigen::Map<const Terms>(tile.row_terms) * (1 - 2 * slack);
  const Terms col_terms = Eigen::Map<const Terms>(tile.col_terms) * (1 - 2 * slack);
  static const Terms no_limits = Terms::Constant(-HUGE_VAL);
  const Index top = pair.i * tile_size;
  const Index cols = pair.right.height(pair.j);

  // A few rows at a time, so that limits tighten as the tile is read.
  constexpr Index band = 16;
  std::array<std::uint16_t, band * tile_size> hits;
  for (Index first = 0; first < tile.rows; first += band) {
    const Index count =
        context.simd().screen({scratch + first * tile_size, std::min(band, tile.rows - first),
                               &row_terms(first), col_terms.data()},
                              lists.limits() + top + first,
                              mutual ? lists.limits() + left : no_limits.data(), hits.data());
    for (Index h = 0; h < count; ++h) {
      const Index r = first + hits[h] / tile_size;
      const Index c = hits[h] % tile_size;
      if (c >= cols || (mutual && left + c >= top + r)) continue;
      const double norms = tile.row_terms[r] + tile.col_terms[c];
      const double distance = scratch[r * tile_size + c] + norms;
      lists.offer(top + r, {distance, slack * norms, left + c}, worker);
      if (mutual) lists.offer(left + c, {distance, slack * norms, top + r}, worker);
    }
  }
}

}  // namespace

void check_neighbor_count(Index n_neighbors, Index rows) {
  require(n_neighbors >= 1 && n_neighbors < rows, "n_neighbors=", n_neighbors,
          " must be at least 1 and below the number of rows, n_samples=", rows);
}

Neighbors neighbors_within(const Context& context, const Rows& rows, Index k) {
  const PackedRows<double> packed(context, rows, median_packing(rows));
  const TileScratch<double> scratch(context);
  CandidateLists lists(context, rows, rows, k);
  TileSchedule(context, packed.panels()).sweep(context, [&](const TileVisit& visit) {
    search_tile(context, {packed, visit.i, packed, visit.j}, visit.j * tile_size, lists,
                scratch[visit.worker], visit.worker);
  });
  return lists.finish(context);
}

Neighbors neighbors_among(const Context& context, const Rows& queries, const Rows& references,
                          Index k) {
  const PackedRows<double> right(context, references, median_packing(references));
  const PackedRows<double> left(context, queries, right.packing());
  const TileScratch<double> scratch(context);
  CandidateLists lists(context, queries, references, k);
  parallel_for(context, left.panels(), [&](Index i, int worker) {
    for (Index j = 0; j < right.panels(); ++j) {
      search_tile(context, {left, i, right, j}, j * tile_size, lists, scratch[worker], worker);
    }
  });
  return lists.finish(context);
}

Neighbors neighbors_of_few(const Context& context, const Rows& queries, const Rows& references,
                           Index k) {
  const Context serial = context.serial();
  const PackedRows<double> left(serial, queries, median_packing(references));
  const TileScratch<double> scratch(serial);
  CandidateLists lists(serial, queries, references, k);
  for (Index first = 0; first < references.count(); first += tile_size) {
    const Rows panel = references.slice(first, std::min(tile_size, references.count() - first));
    const PackedRows<double> right(serial, panel, left.packing());
    for (Index i = 0; i < left.panels(); ++i) {
      search_tile(serial, {left, i, right, 0}, first, lists, scratch[0], 0);
    }
  }
  return lists.finish(serial);
}

double neighbor_bytes(const Rows& rows) { return packed_bytes(rows, 8); }

double seconds_for_neighbors(const Context& context, const Rows& rows) {
  const Context serial = context.serial();
  const Rows few = rows.slice(0, std::min(rows.count(), tile_size));
  const PackedRows<double> packed(serial, few, median_packing(rows));
  const TileScratch<double> scratch(serial);
  const double seconds =
      least_seconds([&] { distance_tile<double>(serial, {packed, 0, packed, 0}, scratch[0]); });
  const Index tiles = TileSchedule::tiles_for(ceil_div(rows.count(), tile_size));
  // Screening a tile adds about this long.
  return (seconds + 4e-6) * static_cast<double>(tiles) / context.threads();
}

}  // namespace tcakit
