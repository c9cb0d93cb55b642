#pragma once

#include "kernel/operator.h"
#include "kernel/tile.h"

namespace tcakit {

struct TileVisit {
  Index i, j;  // the panels, with j ≤ i
  Index slot;  // the tile's place in the schedule, the same on every sweep
  int worker;
};

// An order for the tiles of one triangle in which no two that run at once share a panel. A visit
// may so update both panels' rows with no lock and no copy for each thread, and sums repeat
// exactly. Groups of panels meet as in a round-robin tournament.
class TileSchedule {
 public:
  TileSchedule(const Context& context, Index panels);

  void sweep(const Context& context, const std::function<void(const TileVisit&)>& visit) const;
  // All the tiles, by slot.
  std::vector<TileVisit> tiles() const;

  static Index tiles_for(Index panels) { return panels * (panels + 1) / 2; }

 private:
  struct Match {
    std::int32_t a, b;
    Index first_slot;
  };

  Index start_of(Index group) const { return group * panels_ / groups_; }
  void for_tiles_of(const Match& match, int worker,
                    const std::function<void(const TileVisit&)>& visit) const;

  Index panels_, groups_;
  std::vector<Match> matches_;
};

// A symmetric K as one triangle of tiles. The first `kept` are stored as the first pass makes
// them; the rest are made again on each pass.
template <class T>
class TileOperator : public Operator {
 public:
  using Fill = std::function<void(Index i, Index j, T* tile)>;

  TileOperator(const Context& context, Index size, Fill fill, Index kept,
               ProductError precision = {epsilon, epsilon});

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;

  double seconds_per_pass(const Context& context, Index width) const override;

 private:
  Index height(Index panel) const { return std::min(tile_size, rows() - panel * tile_size); }

  const T* tile_at(const TileVisit& visit) const;

  Fill fill_;
  Index kept_;
  bool filled_ = false;
  TileSchedule schedule_;
  Buffer<T> stored_, input_, output_;
  TileScratch<T> scratch_;
};

// The context and the rows must outlive the result.
template <class T>
typename TileOperator<T>::Fill kernel_tiles(const Context& context, const Kernel& kernel,
                                            const PackedRows<T>& rows, T less = 0) {
  return [&context, kernel, &rows, less](Index i, Index j, T* tile) {
    kernel_tile<T>(context, kernel, {rows, i, rows, j}, tile, less);
  };
}

// `columns` lists the columns that go with the rows, if those are a selection. It must outlive the
// result.
template <class T>
typename TileOperator<T>::Fill precomputed_tiles(const Rows& matrix, Span<Index> columns = {}) {
  return [matrix, columns](Index i, Index j, T* tile) {
    const Index left = j * tile_size;
    const Index width = std::min(tile_size, matrix.count() - left);
    Eigen::Matrix<double, 1, tile_size> row;
    for (Index r = 0; r < std::min(tile_size, matrix.count() - i * tile_size); ++r) {
      if (columns.empty()) matrix.read_part(i * tile_size + r, left, width, row.data());
      for (Index c = 0; c < width && !columns.empty(); ++c) {
        matrix.read_part(i * tile_size + r, columns[left + c], 1, &row(c));
      }
      tile_map(tile + r * tile_size, 1, width) = row.head(width).cast<T>();
    }
  };
}

// A distance kernel in double precision whose inexact passes are taken in single precision. Only
// the tiles of the inexact passes are kept, since most passes are inexact.
class MixedPrecisionOperator : public Operator {
 public:
  // `packed` holds the rows, which must fill a panel. It and the context must outlive the operator.
  MixedPrecisionOperator(const Context& context, const Rows& rows, const PackedRows<double>& packed,
                         const Kernel& kernel, Index kept, ProductError precision);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override {
    exact_.apply(context, block, out);
  }
  void apply_inexact(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat apply_on_rows(const Context& context, const std::vector<Index>& places,
                    const ConstMatRef& block) const override;
  double seconds_per_pass(const Context& context, Index width) const override {
    return single_.seconds_per_pass(context, width);
  }

  // Beyond the memory of a plain operator, for blocks of this width.
  static double extra_bytes(const Rows& rows, Index width) {
    return packed_bytes(rows, 4) + 2 * 4 * real(rows.count() * round_up(width, 16));
  }

 private:
  Rows rows_;
  const PackedRows<double>& packed_;
  Kernel kernel_;
  PackedRows<float> rounded_;
  // The inexact passes' tiles hold K less this. Their running sums, and so their errors, are then
  // smaller.
  float typical_;
  TileOperator<double> exact_;
  TileOperator<float> single_;
};

}  // namespace tcakit
