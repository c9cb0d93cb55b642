#include "kernel/tile_operator.h"

#include <thread>

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// A small sweep has so few matches that threads would wait for each other's tiles to be made.
constexpr Index most_prefilled_rows = 4096;

// Sums in single precision move to double precision after so many tiles, so that their error does
// not grow with the rows.
constexpr Index tiles_per_sum = 16;

template <class T>
struct TileProduct {
  const T* tile;
  Index rows, cols;
  Index width;
  const T* next_tile;  // fetched from memory while this one is used; may be null
};

// outᵢ += tile · inⱼ, and off the diagonal outⱼ += tileᵀ · inᵢ, with the tile still in cache.
template <class T>
void add_both_products(const Context& context, const TileProduct<T>& p, Index i, Index j,
                       const T* in, T* out) {
  const Index panel = tile_size * p.width;
  const Index half = p.next_tile != nullptr ? tile_area / 2 : 0;
  const Index half_bytes = half * static_cast<Index>(sizeof(T));
  const auto product = context.loops<T>().tile_product;
  product({p.rows,
           p.width,
           p.cols,
           {p.tile, tile_size, 1},
           {in + j * panel, p.width, 1},
           out + i * panel,
           p.width,
           1,
           true,
           p.next_tile,
           half_bytes});
  if (i == j) return;
  product({p.cols,
           p.width,
           p.rows,
           {p.tile, 1, tile_size},
           {in + i * panel, p.width, 1},
           out + j * panel,
           p.width,
           1,
           true,
           p.next_tile + half,
           half_bytes});
}

float mean_of_a_tile(const Context& context, const Kernel& kernel, const PackedRows<float>& rows) {
  const TileScratch<float> tile(context.serial());
  const Index middle = (rows.panels() - 1) / 2;
  kernel_tile<float>(context, kernel, {rows, middle, rows, 0}, tile[0]);
  return tile_map(tile[0], tile_size, tile_size).mean();
}

}  // namespace

// A match needs two groups, so each round has a whole number of matches for every thread. Large
// groups move fewer rows between cores; up to 8 panels, their rows stay in cache.
TileSchedule::TileSchedule(const Context& context, Index panels)
    : panels_(panels),
      groups_(std::min(panels, round_up(ceil_div(panels, 8), Index{2} * context.threads()))) {
  Index slot = 0;
  const auto size_of = [this](Index group) { return start_of(group + 1) - start_of(group); };
  matches_.reserve(tiles_for(groups_));
  for (Index round = 0; round < groups_; ++round) {
    // A group's match with itself is half the work, so those come last.
    for (const bool diagonal : {false, true}) {
      for (Index a = 0; a < groups_; ++a) {
        const Index b = (round - a + groups_) % groups_;
        if (diagonal ? b != a : b >= a) continue;
        matches_.push_back({static_cast<std::int32_t>(a), static_cast<std::int32_t>(b), slot});
        slot += diagonal ? tiles_for(size_of(a)) : size_of(a) * size_of(b);
      }
    }
  }
}

void TileSchedule::for_tiles_of(const Match& match, int worker,
                                const std::function<void(const TileVisit&)>& visit) const {
  Index slot = match.first_slot;
  for (Index i = start_of(match.a); i < start_of(match.a + 1); ++i) {
    for (Index j = start_of(match.b); j < std::min(start_of(match.b + 1), i + 1); ++j) {
      visit({i, j, slot++, worker});
    }
  }
}

std::vector<TileVisit> TileSchedule::tiles() const {
  std::vector<TileVisit> list;
  for (const Match& match : matches_) {
    for_tiles_of(match, 0, [&list](const TileVisit& tile) { list.push_back(tile); });
  }
  return list;
}

void TileSchedule::sweep(const Context& context,
                         const std::function<void(const TileVisit&)>& visit) const {
  // Each group plays once a round, so its count of matches is the round it is ready for.
  std::vector<std::atomic<Index>> played(groups_);
  std::atomic<bool> abandoned{false};
  const auto play = [&](Index task, int worker) {
    const Match& match = matches_[task];
    const Index round = (match.a + match.b) % groups_;
    while (played[match.a] < round || played[match.b] < round) {
      if (abandoned) return;
      std::this_thread::yield();
    }
    try {
      for_tiles_of(match, worker, [&](const TileVisit& tile) {
        if (worker == 0) context.poll();
        visit(tile);
      });
    } catch (...) {
      abandoned = true;
      throw;
    }
    played[match.a] = round + 1;
    if (match.b != match.a) played[match.b] = round + 1;
    if (worker == 0)
      context.advance(static_cast<double>(task) / static_cast<double>(matches_.size()));
  };
  // In this order, any match that one waits for has already started.
  parallel_for(context, length(matches_), play, Order::ascending);
}

template <class T>
TileOperator<T>::TileOperator(const Context& context, Index size, Fill fill, Index kept,
                              ProductError precision)
    : Operator(size, size, true, precision),
      fill_(std::move(fill)),
      kept_(kept),
      schedule_(context, ceil_div(size, tile_size)),
      stored_(kept * tile_area),
      scratch_(context) {}

template <class T>
const T* TileOperator<T>::tile_at(const TileVisit& visit) const {
  const bool kept = visit.slot < kept_;
  T* const tile = kept ? stored_.data() + visit.slot * tile_area : scratch_[visit.worker];
  if (!kept || !filled_) fill_(visit.i, visit.j, tile);
  return tile;
}

template <class T>
void TileOperator<T>::apply(const Context& context, const ConstMatRef& block, MatRef out) {
  using Values = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  const Index cols = block.cols();
  const Index width = round_up(cols, 64 / sizeof(T));
  input_.reserve(rows() * width);
  output_.reserve(rows() * width);
  Values input(input_.data(), rows(), width);
  Values output(output_.data(), rows(), width);

  parallel_blocks(context, rows(), rows_per_task(width), [&](Index first, Index size, int) {
    input.block(first, 0, size, cols) = block.middleRows(first, size).cast<T>();
    input.block(first, cols, size, width - cols).setZero();
    output.middleRows(first, size).setZero();
    out.middleRows(first, size).setZero();
  });
  if (!filled_ && kept_ > 0 && rows() <= most_prefilled_rows) {
    const std::vector<TileVisit> tiles = schedule_.tiles();
    parallel_for(context, kept_, [&](Index slot, int) { tile_at(tiles[slot]); });
    filled_ = true;
  }
  const auto hand_on = [&](Index panel) {
    auto sums = output.middleRows(panel * tile_size, height(panel));
    out.middleRows(panel * tile_size, sums.rows()) += sums.leftCols(cols).template cast<double>();
    sums.setZero();
  };
  std::vector<Index> summed(ceil_div(rows(), tile_size));
  schedule_.sweep(context, [&](const TileVisit& visit) {
    const T* const tile = tile_at(visit);
    const T* const next = visit.slot + 1 < kept_ ? tile + tile_area : nullptr;
    add_both_products<T>(context, {tile, height(visit.i), height(visit.j), width, next}, visit.i,
                         visit.j, input.data(), output.data());
    for (const Index panel : {visit.i, visit.j}) {
      if (sizeof(T) == 4 && ++summed[panel] % tiles_per_sum == 0) hand_on(panel);
    }
  });
  filled_ = true;
  parallel_for(context, length(summed), [&](Index panel, int) { hand_on(panel); });
}

template <class T>
double TileOperator<T>::seconds_per_pass(const Context& context, Index width) const {
  const Index panels = ceil_div(rows(), tile_size);
  const std::vector<T> in(2 * tile_size * width);
  std::vector<T> out = in;
  double fill = std::numeric_limits<double>::infinity();
  double multiply = fill;
  for (Index trial = 0; trial < std::min<Index>(panels, 5); ++trial) {
    Clock::time_point start = Clock::now();
    fill_(trial, 0, scratch_[0]);
    fill = std::min(fill, seconds_since(start));
    start = Clock::now();
    add_both_products<T>(context, {scratch_[0], height(trial), height(0), width, nullptr}, 1, 0,
                         in.data(), out.data());
    multiply = std::min(multiply, seconds_since(start));
  }
  const auto tiles = static_cast<double>(TileSchedule::tiles_for(panels));
  return (tiles * multiply + (tiles - static_cast<double>(kept_)) * fill) / context.threads();
}

template class TileOperator<double>;
template class TileOperator<float>;

MixedPrecisionOperator::MixedPrecisionOperator(const Context& context, const Rows& rows,
                                               const PackedRows<double>& packed,
                                               const Kernel& kernel, Index kept,
                                               ProductError precision)
    : Operator(rows.count(), rows.count(), true, precision),
      rows_(rows),
      packed_(packed),
      kernel_(kernel),
      rounded_(context, rows, packed.packing()),
      typical_(mean_of_a_tile(context, kernel, rounded_)),
      exact_(context, rows.count(), kernel_tiles(context, kernel, packed), 0),
      single_(context, rows.count(), kernel_tiles(context, kernel, rounded_, typical_), kept) {}

void MixedPrecisionOperator::apply_inexact(const Context& context, const ConstMatRef& block,
                                           MatRef out) {
  single_.apply(context, block, out);
  const RowVec common = typical_ * column_sums(context, block);
  add_to_rows(context, common, out);
}

Mat MixedPrecisionOperator::apply_on_rows(const Context& context, const std::vector<Index>& places,
                                          const ConstMatRef& block) const {
  Mat out(length(places), block.cols());
  kernel_product(context, kernel_, {context, rows_.select(places), packed_.packing()}, packed_,
                 block, out);
  return out;
}

}  // namespace tcakit
