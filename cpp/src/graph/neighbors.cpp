#include "graph/neighbors.h"

#include "base/parallel.h"
#include "kernel/tile.h"
#include "kernel/tile_operator.h"

namespace tcakit {
namespace {

// A squared distance that is known to within `slack`.
struct Candidate {
  double distance;
  double slack;
  Index index;
};

// The k nearest references so far, for each query. Tiles give distances up to rounding; one is
// computed again from the rows' differences only when that rounding could change an order.
class CandidateLists {
 public:
  CandidateLists(const Context& context, const Rows& queries, const Rows& references, Index k)
      : queries_(queries),
        references_(references),
        k_(k),
        lists_(queries.count() * k, Candidate{HUGE_VAL, 0, -1}),
        limits_(round_up(queries.count(), simd::tile_size), -HUGE_VAL),
        scratch_(context.threads()) {
    std::fill_n(limits_.begin(), queries.count(), HUGE_VAL);
  }

  // No reference further than this can enter a query's list. Padded to whole panels.
  const double* limits() const { return limits_.data(); }

  void offer(Index query, Candidate candidate, int worker) {
    if (candidate.distance - candidate.slack <= limits_[query]) insert(query, candidate, worker);
  }

  Neighbors finish(const Context& context) {
    Neighbors neighbors{k_, std::vector<Index>(lists_.size()), std::vector<double>(lists_.size())};
    parallel_blocks(context, length(lists_), 1024, [&](Index first, Index size, int worker) {
      for (Index e = first; e < first + size; ++e) {
        make_exact(e / k_, lists_[e], worker);
        neighbors.indices[e] = lists_[e].index;
        neighbors.squared_distances[e] = lists_[e].distance;
      }
    });
    return neighbors;
  }

 private:
  struct alignas(64) Scratch {
    Vec x, y;
    std::vector<Entry> x_entries, y_entries;
  };

  void insert(Index query, Candidate candidate, int worker) {
    Candidate* const list = &lists_[query * k_];
    Index place = k_;
    for (; place > 0 && precedes(query, candidate, list[place - 1], worker); --place) {
      if (place < k_) list[place] = list[place - 1];
    }
    if (place < k_) list[place] = candidate;
    limits_[query] = list[k_ - 1].distance + list[k_ - 1].slack;
  }

  bool precedes(Index query, Candidate& a, Candidate& b, int worker) {
    if (std::abs(a.distance - b.distance) > a.slack + b.slack) return a.distance < b.distance;
    make_exact(query, b, worker);
    if (b.distance == 0 && b.index < a.index) return false;  // spares the work on duplicates
    make_exact(query, a, worker);
    return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
  }

  void make_exact(Index query, Candidate& candidate, int worker) {
    if (candidate.slack == 0) return;
    Scratch& scratch = scratch_[worker];
    // Both forms add each column to the same partial sum, so that they break near ties alike.
    constexpr Index lanes = 8;
    Eigen::Array<double, lanes, 1> sums = Eigen::Array<double, lanes, 1>::Zero();
    if (queries_.sparse()) {
      queries_.read(query, scratch.x_entries);
      references_.read(candidate.index, scratch.y_entries);
      merge_entries(scratch.x_entries, scratch.y_entries, [&](Index column, double x, double y) {
        sums(column % lanes) += (x - y) * (x - y);
      });
    } else {
      if (scratch.x.size() == 0) scratch.x = Vec::Zero(round_up(queries_.cols(), lanes));
      if (scratch.y.size() == 0) scratch.y = scratch.x;
      queries_.read(query, scratch.x.data());
      references_.read(candidate.index, scratch.y.data());
      for (Index first = 0; first < scratch.x.size(); first += lanes) {
        sums +=
            (scratch.x.segment<lanes>(first) - scratch.y.segment<lanes>(first)).array().square();
      }
    }
    candidate.distance = sums.sum();
    candidate.slack = 0;
  }

  Rows queries_, references_;
  Index k_;
  std::vector<Candidate> lists_;
  std::vector<double> limits_;
  std::vector<Scratch> scratch_;
};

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
