#pragma once

#include <functional>

#include "kernel/operator.h"
#include "kernel/schedule.h"
#include "kernel/tile.h"

namespace tcakit {

// A symmetric K as one triangle of tiles. The first `kept` are stored as the first pass makes
// them; the rest are made again on each pass.
template <class T>
class TileOperator : public Operator {
 public:
  using Fill = std::function<void(Index i, Index j, T* tile)>;

  TileOperator(const Context& context, Index size, Fill fill, Index kept,
               Precision precision = {epsilon, epsilon});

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

}  // namespace tcakit
