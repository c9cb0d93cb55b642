#include "model/mapping.h"

#include "base/check.h"
#include "base/output.h"
#include "base/parallel.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

Mat map_panel(const Context& context, const Mapping& mapping, const Rows& rows, std::monostate) {
  const auto weights = as_eigen(mapping.weights);
  Mat embedded(rows.count(), weights.cols());
  if (rows.sparse()) {
    multiply(context, rows.to_sparse(context), weights, embedded);
  } else {
    multiply(context, rows.to_dense(context), weights, embedded);
  }
  return embedded;
}

template <class T>
Mat map_panel(const Context& context, const Mapping& mapping, const Rows& rows,
              const Anchors<T>& anchors) {
  using Block = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Index count = mapping.weights.cols;
  const PackedRows<T> panel(context, rows, anchors->packing());
  const Buffer<T> tile(rows.count() * tile_size);
  Block embedded = Block::Zero(rows.count(), count);
  for (Index j = 0; j < anchors->panels(); ++j) {
    kernel_tile<T>(context, mapping.kernel, {panel, 0, *anchors, j}, tile.data());
    // No copy is made for doubles.
    const Eigen::Ref<const Block> weights =
        as_eigen(mapping.weights).middleRows(j * tile_size, anchors->height(j)).template cast<T>();
    context.loops<T>().product({rows.count(),
                                count,
                                weights.rows(),
                                {tile.data(), tile_size, 1},
                                {weights.data(), weights.outerStride(), 1},
                                embedded.data(),
                                count,
                                1,
                                true,
                                nullptr,
                                0});
  }
  return embedded.template cast<double>();
}

}  // namespace

void Mapping::apply(const Context& context, const Rows& rows, const OutputView& out) const {
  const Rows scaled = kernel_rows(rows, kernel);
  const double largest = out.scalar == Scalar::float32 ? std::numeric_limits<float>::max()
                                                       : std::numeric_limits<double>::max();
  parallel_blocks(context, rows.count(), tile_size, [&](Index first, Index size, int) {
    const Mat embedded = std::visit(
        [&](const auto& held) {
          return map_panel(context.serial(), *this, scaled.slice(first, size), held);
        },
        anchors);
    require((embedded.array().abs() <= largest).all(), "the embedding of X overflows near row ",
            first, ": scale X down");
    write_block<double>({embedded.data(), embedded.cols(), 1},
                        part_of(out, first, 0, size, out.cols));
  });
}

Mat Mapping::apply(const Context& context, const Rows& rows) const {
  Mat embedded(rows.count(), weights.cols);
  apply(context, rows, output_of(embedded));
  return embedded;
}

}  // namespace tcakit
