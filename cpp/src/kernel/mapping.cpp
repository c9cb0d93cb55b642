#include "kernel/mapping.h"

#include "base/input.h"
#include "base/random.h"
#include "kernel/function.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

Mat map_panel(const Context& context, const Mapping& mapping, const Rows& rows, std::monostate) {
  const auto weights = as_eigen(mapping.weights);
  Mat embedded(rows.count(), weights.cols());
  if (!mapping.columns.empty()) {
    multiply(context, take_columns(context, rows, mapping.columns), weights, embedded);
  } else if (rows.sparse()) {
    multiply(context, rows.to_sparse(context), weights, embedded);
  } else {
    multiply(context, rows.to_dense(context), weights, embedded);
  }
  return embedded;
}

// Some rows of the weights, in this precision. They are put in `copy` if the mapping lacks them.
template <class T>
const T* weights_of(const Mapping& mapping, Index first, Index rows, std::vector<T>& copy) {
  const Index cols = mapping.weights.cols;
  const double* const values = mapping.weights.values.data() + first * cols;
  if constexpr (std::is_same_v<T, double>) {
    return values;
  } else {
    if (!mapping.rounded_weights.empty()) return mapping.rounded_weights.data() + first * cols;
    copy.assign(values, values + rows * cols);
    return copy.data();
  }
}

template <class T>
Mat map_panel(const Context& context, const Mapping& mapping, const Rows& rows,
              const Anchors<T>& anchors) {
  using Values = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Index count = mapping.weights.cols;
  const PackedRows<T> panel(context, rows, anchors->packing());
  const Buffer<T> tile(rows.count() * tile_size);
  Values embedded = Values::Zero(rows.count(), count);
  std::vector<T> copy;
  for (Index j = 0; j < anchors->panels(); ++j) {
    kernel_tile<T>(context, mapping.kernel, {panel, 0, *anchors, j}, tile.data());
    if (mapping.shift.size() > 0) {
      const Eigen::Matrix<T, 1, Eigen::Dynamic> shift =
          mapping.shift.segment(j * tile_size, anchors->height(j)).template cast<T>();
      context.loops<T>().subtract_row(tile.data(), rows.count(), shift.size(), shift.data());
    }
    const T* const weights = weights_of(mapping, j * tile_size, anchors->height(j), copy);
    context.loops<T>().product({rows.count(),
                                count,
                                anchors->height(j),
                                {tile.data(), tile_size, 1},
                                {weights, count, 1},
                                embedded.data(),
                                count});
  }
  return embedded.template cast<double>();
}

Mat map_panel(const Context& context, const Mapping& mapping, const Rows& rows,
              const PlainAnchors& anchors) {
  const Rows columns = anchors->rows();
  Mat embedded = Mat::Zero(rows.count(), mapping.weights.cols);
  for (Index left = 0; left < columns.count(); left += function_side) {
    Mat block(rows.count(), std::min(function_side, columns.count() - left));
    function_block(context, mapping.kernel.function, rows, columns.slice(left, block.cols()),
                   block);
    add_product(context, block, as_eigen(mapping.weights).middleRows(left, block.cols()), embedded);
  }
  return embedded;
}

}  // namespace

void Mapping::apply(const Context& context, const Rows& rows, const OutputView& out) const {
  const Rows scaled = kernel_rows(rows, kernel);
  const double largest = out.scalar == Scalar::float32 ? std::numeric_limits<float>::max()
                                                       : std::numeric_limits<double>::max();

  const auto map_rows = [&](const Context& runner, Index first, Index size) {
    Mat embedded = std::visit(
        [&](const auto& held) { return map_panel(runner, *this, scaled.slice(first, size), held); },
        anchors);
    for (Index i = 0; i < size && offset.size() > 0; ++i) embedded.row(i) += offset;
    require(embedded.cwiseAbs().maxCoeff<Eigen::PropagateNaN>() <= largest,
            "the embedding of X overflows near row ", first, ": scale X down");
    write_block<double>({embedded.data(), embedded.cols(), 1},
                        part_of(out, first, 0, size, out.cols));
  };
  for_kernel_blocks(context, kernel, rows.count(), tile_size, map_rows);
}

Mat Mapping::apply(const Context& context, const Rows& rows) const {
  Mat embedded(rows.count(), weights.cols);
  apply(context, rows, output_of(embedded));
  return embedded;
}

Mapping rounded(const Context& context, Mapping mapping, RowVec shift) {
  mapping.anchors = rounded_copy(context, *std::get<Anchors<double>>(mapping.anchors));
  mapping.offset = product(context, shift, as_eigen(mapping.weights));
  mapping.shift = std::move(shift);
  mapping.rounded_weights.assign(mapping.weights.values.begin(), mapping.weights.values.end());
  return mapping;
}

Mapping rounded_within(const Context& context, const Mapping& mapping, const Rows& rows,
                       double allowance) {
  const auto* const anchors = std::get_if<Anchors<double>>(&mapping.anchors);
  if (allowance <= 0 || anchors == nullptr) return mapping;
  const Rows sample = rows.select_owned(spread_sample(rows.count(), 4 * tile_size, 0));
  Mat values(sample.count(), (*anchors)->count());
  kernel_block(context, mapping.kernel, sample, **anchors, output_of(values));
  const Mapping single =
      rounded(context, mapping, values.colwise().mean().cast<float>().cast<double>());

  const Mat exact = product(context, values, as_eigen(mapping.weights));
  const RowVec errors = column_norms(single.apply(context, sample) - exact);
  const RowVec spreads = column_norms(exact.rowwise() - exact.colwise().mean());
  return (errors.array() <= allowance * spreads.array()).all() ? single : mapping;
}

}  // namespace tcakit
