#include "kernel/tile_operator.h"

#include "base/parallel.h"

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

}  // namespace

template <class T>
TileOperator<T>::TileOperator(const Context& context, Index size, Fill fill, Index kept,
                              Precision precision)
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
  using Block = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  const Index cols = block.cols();
  const Index width = round_up(cols, 64 / sizeof(T));
  input_.reserve(rows() * width);
  output_.reserve(rows() * width);
  Block input(input_.data(), rows(), width);
  Block output(output_.data(), rows(), width);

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

}  // namespace tcakit
