#include "kernel/tile.h"

#include "base/input.h"
#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

template <class T>
using Loop = void (*)(const simd::Product<T>&);

template <class T>
constexpr std::array<T, tile_size> no_terms{};

template <class T>
void dense_tile(Loop<T> loop, const PanelPair<T>& pair, T scale, T* tile) {
  const Index rows = pair.left.height(pair.i);
  const Index cols = pair.right.height(pair.j);
  // The later loops run over whole rows of the tile.
  if (cols < tile_size) std::fill_n(tile, rows * tile_size, T{0});
  const auto fill_from = [&](Index corner, Index width) {
    loop({rows - corner,
          width,
          pair.left.cols(),
          {pair.left.dense(pair.i) + corner, 1, pair.left.stride()},
          {pair.right.dense(pair.j) + corner, pair.right.stride(), 1},
          tile + corner * (tile_size + 1),
          tile_size,
          scale,
          false});
  };
  // With many features it pays to make only the lower part of a symmetric tile.
  constexpr Index many_features = 256, strip = 256 / sizeof(T);
  if (&pair.left != &pair.right || pair.i != pair.j || pair.left.cols() < many_features) {
    fill_from(0, cols);
    return;
  }
  for (Index corner = 0; corner < cols; corner += strip) {
    fill_from(corner, std::min(strip, cols - corner));
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = round_up(i + 1, strip); j < cols; ++j) {
      tile[i * tile_size + j] = tile[j * tile_size + i];
    }
  }
}

// tileᵢⱼ = Σ term(xᵢₖ, yⱼₖ) over the features k that both rows have.
template <class T, class Term>
void sparse_tile(const PanelPair<T>& pair, const Term& term, T* tile) {
  const SparsePanel<T>& left = pair.left.sparse(pair.i);
  const SparsePanel<T>& right = pair.right.sparse(pair.j);
  std::fill_n(tile, pair.left.height(pair.i) * tile_size, T{0});
  const std::uint8_t* const columns = right.rows.data();
  const T* const values = right.values.data();
  for (Index a = 0, b = 0; a < length(left.features) && b < length(right.features);) {
    const std::int32_t left_feature = left.features[a];
    const std::int32_t right_feature = right.features[b];
    if (left_feature == right_feature) {
      for (Index x = left.starts[a]; x < left.starts[a + 1]; ++x) {
        T* const row = tile + left.rows[x] * tile_size;
        const T value = left.values[x];
        for (Index y = right.starts[b]; y < right.starts[b + 1]; ++y) {
          row[columns[y]] += term(value, values[y]);
        }
      }
    }
    a += static_cast<Index>(left_feature <= right_feature);
    b += static_cast<Index>(right_feature <= left_feature);
  }
}

template <class T>
void dot_tile(const Context& context, const PanelPair<T>& pair, T scale, T* tile) {
  if (pair.left.packing().sparse) {
    sparse_tile(pair, [scale](T x, T y) { return scale * x * y; }, tile);
  } else {
    dense_tile(context.loops<T>().product, pair, scale, tile);
  }
}

template <class T>
simd::DistanceTile<T> difference_tile(Loop<T> loop, const PanelPair<T>& pair, T* tile) {
  dense_tile(loop, pair, T{1}, tile);
  return {tile, pair.left.height(pair.i), no_terms<T>.data(), no_terms<T>.data()};
}

double sparse_distance(const std::vector<Entry>& a, const std::vector<Entry>& b, bool l1) {
  double distance = 0;
  merge_entries(a, b, [&](Index, double x, double y) {
    distance += l1 ? std::abs(x - y) : (x - y) * (x - y);
  });
  return distance;
}

// Whether any distance in the tile has cancelled, between rows whose norms add up to more than
// `harmless`.
template <class T>
bool any_cancelled(const simd::DistanceTile<T>& tile, T harmless) {
  using Row = Eigen::Map<const Eigen::Array<T, tile_size, 1>>;
  constexpr T share = 1 - 1 / cancellation_limit<T>;
  for (Index r = 0; r < tile.rows; ++r) {
    // Rows whose distance cancels are close, so neither has twice the other's norm.
    if (3 * tile.row_terms[r] <= harmless) continue;
    const T least = (Row(tile.values + r * tile_size) + share * Row(tile.col_terms)).minCoeff();
    if (least + share * tile.row_terms[r] < 0) return true;
  }
  return false;
}

// Sparse distances in the fast form, with those that cancelled taken again from differences.
template <class T>
simd::DistanceTile<T> mended_tile(const Context& context, const PanelPair<T>& pair, T harmless,
                                  T* tile) {
  const simd::DistanceTile<T> fast = distance_tile(context, pair, tile);
  if (!any_cancelled(fast, harmless)) return fast;
  const auto left = pair.left.unpack_panel(pair.i);
  const auto right = pair.right.unpack_panel(pair.j);
  const bool l1 = pair.left.packing().l1_norms;
  for (Index r = 0; r < length(left); ++r) {
    for (Index c = 0; c < length(right); ++c) {
      const T norms = fast.row_terms[r] + fast.col_terms[c];
      T& distance = tile[r * tile_size + c];
      distance += norms;
      if (norms > harmless && has_cancelled(distance, norms)) {
        distance = static_cast<T>(sparse_distance(left[r], right[c], l1));
      }
    }
  }
  return {tile, fast.rows, no_terms<T>.data(), no_terms<T>.data()};
}

// The sum of two rows' norms up to which the fast form's error does not show in the kernel. A
// square root magnifies any error near 0.
template <class T>
T harmless_norms(const Kernel& kernel, T gamma) {
  return kernel.type == KernelType::exponential ? 0 : cancellation_limit<T> / gamma;
}

template <class T>
void raise_to_degree(const Kernel& kernel, Index rows, Index cols, T* tile) {
  const bool whole = kernel.degree <= 16 && kernel.degree == std::floor(kernel.degree);
  Eigen::Array<T, 1, Eigen::Dynamic, Eigen::RowMajor, 1, tile_size> base;
  for (Index i = 0; i < rows; ++i) {
    auto row = tile_map(tile + i * tile_size, 1, cols).row(0).array();
    base = row + static_cast<T>(kernel.coef0);
    if (whole) {
      row = base;
      for (int power = 1; power < kernel.degree; ++power) row *= base;
    } else {
      row = base.unaryExpr([&](T x) { return std::pow(x, static_cast<T>(kernel.degree)); });
    }
    require((row * T{0}).sum() == 0,
            "the poly kernel overflows or is undefined with degree=", kernel.degree,
            ": scale X down or lower gamma; a negative base needs a whole degree");
  }
}

// A short left side is cut into about so many tasks, by cutting the right side into stretches.
constexpr Index fewest_tasks = 64;

}  // namespace

template <class T>
simd::DistanceTile<T> distance_tile(const Context& context, const PanelPair<T>& pair, T* tile) {
  const Packing& packing = pair.left.packing();
  if (!packing.l1_norms) {
    dot_tile(context, pair, T{-2}, tile);
  } else if (packing.sparse) {
    sparse_tile(pair, [](T x, T y) { return std::abs(x - y) - (std::abs(x) + std::abs(y)); }, tile);
  } else {
    return difference_tile(context.loops<T>().absolute_difference, pair, tile);
  }
  return {tile, pair.left.height(pair.i), pair.left.norms(pair.i), pair.right.norms(pair.j)};
}

template <class T>
simd::DistanceTile<T> accurate_distance_tile(const Context& context, const PanelPair<T>& pair,
                                             T harmless, T* tile) {
  const Packing& packing = pair.left.packing();
  if (packing.sparse) return mended_tile(context, pair, harmless, tile);
  const T norms = pair.left.largest_norm(pair.i) + pair.right.largest_norm(pair.j);
  if (packing.l1_norms || norms <= harmless) return distance_tile(context, pair, tile);
  return difference_tile(context.loops<T>().squared_difference, pair, tile);
}

template <class T>
void kernel_tile(const Context& context, const Kernel& kernel, const PanelPair<T>& pair, T* tile,
                 T less) {
  const auto gamma =
      static_cast<T>(std::min<double>(kernel.gamma.value_or(1), std::numeric_limits<T>::max()));
  if (is_distance_kernel(kernel.type)) {
    const auto distances =
        accurate_distance_tile(context, pair, harmless_norms(kernel, gamma), tile);
    context.loops<T>().decay(distances, gamma, kernel.type == KernelType::exponential, less);
  } else if (kernel.type == KernelType::poly) {
    dot_tile(context, pair, gamma, tile);
    raise_to_degree(kernel, pair.left.height(pair.i), pair.right.height(pair.j), tile);
  } else {
    dot_tile(context, pair, T{1}, tile);
  }
}

template <class T>
void kernel_block(const Context& context, const Kernel& kernel, const Rows& rows,
                  const PackedRows<T>& columns, const OutputView& out) {
  const TileScratch<T> scratch(context);
  parallel_blocks(context, rows.count(), tile_size, [&](Index first, Index size, int worker) {
    const PackedRows<T> panel(context.serial(), rows.slice(first, size), columns.packing());
    for (Index j = 0; j < columns.panels(); ++j) {
      kernel_tile<T>(context, kernel, {panel, 0, columns, j}, scratch[worker]);
      write_block(simd::Strided<T>{scratch[worker], tile_size, 1},
                  part_of(out, first, j * tile_size, size, columns.height(j)));
    }
  });
}

double kernel_trace(const Kernel& kernel, const Rows& rows, Span<double> weights) {
  if (is_distance_kernel(kernel.type)) {
    return weights.empty() ? real(rows.count())
                           : std::accumulate(weights.begin(), weights.end(), 0.0);
  }
  double trace = 0;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    rows.read(i, entries);
    double dot = 0;
    for (const Entry& entry : entries) dot += entry.value * entry.value;
    trace += weight_at(weights, i) *
             (kernel.type == KernelType::poly
                  ? std::pow(kernel.gamma.value_or(1) * dot + kernel.coef0, kernel.degree)
                  : dot);
  }
  return trace;
}

Vec kernel_diagonal(const Kernel& kernel, const Rows& rows) {
  if (is_distance_kernel(kernel.type)) return Vec::Ones(rows.count());
  return Vec::NullaryExpr(rows.count(),
                          [&](Index i) { return kernel_trace(kernel, rows.slice(i, 1), {}); });
}

template simd::DistanceTile<double> distance_tile(const Context&, const PanelPair<double>&,
                                                  double*);
template simd::DistanceTile<double> accurate_distance_tile(const Context&, const PanelPair<double>&,
                                                           double, double*);
template void kernel_tile(const Context&, const Kernel&, const PanelPair<double>&, double*, double);
template void kernel_tile(const Context&, const Kernel&, const PanelPair<float>&, float*, float);
template void kernel_block(const Context&, const Kernel&, const Rows&, const PackedRows<double>&,
                           const OutputView&);
template void kernel_block(const Context&, const Kernel&, const Rows&, const PackedRows<float>&,
                           const OutputView&);

void kernel_product(const Context& context, const Kernel& kernel, const PackedRows<double>& left,
                    const PackedRows<double>& right, const ConstMatRef& block, MatRef out) {
  const Index stretches = std::clamp<Index>(fewest_tasks / left.panels(), 1, right.panels());
  Mat later((stretches - 1) * left.count(), block.cols());  // the sums of all but the first stretch
  const TileScratch<double> scratch(context);
  parallel_for(context, stretches * left.panels(), [&](Index task, int worker) {
    const Index stretch = task / left.panels(), i = task % left.panels();
    const Index top = i * tile_size, height = left.height(i);
    MatRef sums = stretch == 0 ? MatRef(out.middleRows(top, height))
                               : later.middleRows((stretch - 1) * left.count() + top, height);
    sums.setZero();
    const Context serial = context.serial();
    const Index end = (stretch + 1) * right.panels() / stretches;
    for (Index j = stretch * right.panels() / stretches; j < end; ++j) {
      if (worker == 0 && j % 256 == 255) context.poll();
      kernel_tile<double>(serial, kernel, {left, i, right, j}, scratch[worker]);
      add_product(serial, tile_map(scratch[worker], height, right.height(j)),
                  block.middleRows(j * tile_size, right.height(j)), sums);
    }
  });
  for (Index top = 0; top < later.rows(); top += left.count()) {
    out += later.middleRows(top, left.count());
  }
}

double kernel_product_bytes(Index width) { return 8 * real(fewest_tasks * tile_size * width); }

}  // namespace tcakit
