// Compiled once for each instruction set, with TCAKIT_ISA_NAME and TCAKIT_ISA_TABLE to match.

#include "simd/distances.h"
#include "simd/nearest.h"
#include "simd/product.h"
#include "simd/reflections.h"
#ifdef __AVX512F__
#include "simd/narrow_product.h"
#endif

namespace tcakit::simd {
namespace {

void sparse_product(const CsrRows& a, const double* dense, Index dense_stride, Index cols,
                    double* out, Index out_stride) {
  for (Index i = 0; i < a.rows; ++i, out += out_stride) {
    const auto column_sum = [&](auto sum, auto read) {
      for (std::int64_t e = a.offsets[i]; e < a.offsets[i + 1]; ++e) {
        sum += a.values[e] * read(dense + a.columns[e] * dense_stride);
      }
      return sum;
    };
    Index j = 0;
    for (; j + lanes<double> <= cols; j += lanes<double>) {
      store(out + j,
            column_sum(Vector<double>{}, [j](const double* row) { return load(row + j); }));
    }
    for (; j < cols; ++j) out[j] = column_sum(0.0, [j](const double* row) { return row[j]; });
  }
}

template <class T>
void sum_columns(const T* tile, Index rows, const T* weights, T* out) {
  constexpr int side = 4;
  for (Index j = 0; j < tile_size; j += side * lanes<T>) {
    Vector<T> sums[2][side] = {};
    for (Index i = 0; i < rows; ++i) {
      for (int v = 0; v < side; ++v) {
        const Vector<T> x = load(tile + i * tile_size + j + v * lanes<T>),
                        weighted = weights[i] * x;
        sums[0][v] += weighted;
        sums[1][v] += weighted * x;
      }
    }
    for (int v = 0; v < 2 * side; ++v)
      store(out + v / side * tile_size + j + v % side * lanes<T>, sums[v / side][v % side]);
  }
}

template <class T>
void add_scaled(double scale, const T* from, Index count, double* to) {
  for (Index j = 0; j < count; ++j) to[j] += scale * from[j];
}

template <class T>
void subtract_row(T* tile, Index rows, Index cols, const T* __restrict shift) {
  for (Index i = 0; i < rows; ++i, tile += tile_size) {
    for (Index j = 0; j < cols; ++j) tile[j] -= shift[j];
  }
}

template <class T>
constexpr TileLoops<T> tile_loops() noexcept {
#ifdef __AVX512F__
  const auto with_tile = tile_product<T>;
#else
  const auto with_tile = product<T>;
#endif
  return {product<T>,
          with_tile,
          multiply<Pairing::squared_difference, true, T>,
          multiply<Pairing::absolute_difference, true, T>,
          decay<T>,
          subtract_row<T>,
          sum_columns<T>,
          add_scaled<T>};
}

}  // namespace

const Table TCAKIT_ISA_TABLE = {TCAKIT_ISA_NAME, tile_loops<double>(), tile_loops<float>(),
                                screen<double>,  update_and_apply,     rotate,
                                sparse_product,  scan_points,          squared_distance};

}  // namespace tcakit::simd
