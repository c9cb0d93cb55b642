#pragma once

// Products whose b is one AVX-512 vector wide, as the solver's blocks are. The general kernel would
// load an entry of a for each multiply-add, and wait for the loads. Here one load takes two
// adjacent entries and feeds two multiply-adds, whose even lanes belong to the first entry.

#include <immintrin.h>

#include "simd/product.h"

namespace tcakit::simd {

// Two adjacent values, repeated across a vector.
static Vector<double> load_pair(const double* from) {
  return _mm512_maskz_broadcast_f64x2(0xFF, _mm_loadu_pd(from));
}

static Vector<float> load_pair(const float* from) {
  double bits = 0;
  __builtin_memcpy(&bits, from, sizeof bits);
  return _mm512_castpd_ps(_mm512_set1_pd(bits));
}

// Lane j of the result is lane lane_of(j) of x and y laid end to end.
template <class T, class LaneOf>
static Vector<T> pick_lanes(Vector<T> x, Vector<T> y, LaneOf lane_of) {
  Bits<T> picks{};
#pragma GCC unroll 16
  for (int j = 0; j < lanes<T>; ++j) picks[j] = lane_of(j);
  if constexpr (sizeof(T) == 8) {
    return _mm512_permutex2var_pd(x, reinterpret_cast<__m512i>(picks), y);
  } else {
    return _mm512_permutex2var_ps(x, reinterpret_cast<__m512i>(picks), y);
  }
}

// Stores x₀ y₀ x₁ y₁ …
template <class T>
static void store_interleaved(T* to, Vector<T> x, Vector<T> y) {
  const auto lane_of = [](int j) { return j / 2 + j % 2 * lanes<T>; };
  store(to, pick_lanes<T>(x, y, lane_of));
  store(to + lanes<T>, pick_lanes<T>(x, y, [&](int j) { return lane_of(j) + lanes<T> / 2; }));
}

// The two entries of a are on adjacent rows if it is transposed, and otherwise at adjacent depths.
template <bool transposed, int height, class T>
static void multiply_pairs(Panel<T>& shared) {
  constexpr int pairs = transposed ? height / 2 : height;
  constexpr Index depth_step = transposed ? 1 : 2;
  const Panel<T> panel = shared;  // a copy that stores to c cannot alias
  const Index pair_step = transposed ? 2 : panel.a_stride;
  const Index ahead_step = panel.ahead_step * height * depth_step / 256;
  const T* a = panel.a;
  const T* b = panel.b;
  std::uintptr_t ahead = panel.ahead;
  Vector<T> sums[pairs][2] = {};
  for (Index k = 0; k < panel.depth; k += depth_step) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
#pragma GCC unroll 8
    for (int i = 0; i < pairs; ++i) {
      const Vector<T> pair = load_pair(a + i * pair_step);
      sums[i][0] += pair * load(b);
      sums[i][1] += pair * load(b + lanes<T>);
    }
    a += transposed ? panel.a_stride : 2;
    b += 2 * lanes<T>;
    ahead += ahead_step;
  }
#pragma GCC unroll 8
  for (int i = 0; i < pairs; ++i) {
    const Vector<T> even = pick_lanes<T>(sums[i][0], sums[i][1], [](int j) { return 2 * j; });
    const Vector<T> odd = pick_lanes<T>(sums[i][0], sums[i][1], [](int j) { return 2 * j + 1; });
    if constexpr (transposed) {
      finish(panel, panel.c + 2 * i * panel.c_stride, lanes<T>, even);
      finish(panel, panel.c + (2 * i + 1) * panel.c_stride, lanes<T>, odd);
    } else {
      finish(panel, panel.c + i * panel.c_stride, lanes<T>, even + odd);
    }
  }
  shared.a += height * (transposed ? 1 : panel.a_stride);
  shared.c += height * panel.c_stride;
  shared.ahead = ahead;
}

// Whether it is a product with a whole tile, of a block that is one vector wide.
template <class T>
static bool is_narrow(const Product<T>& p) {
  return p.cols == lanes<T> && p.rows == tile_size && p.depth == tile_size && p.b.col_stride == 1;
}

template <bool transposed, class T>
static void multiply_narrow(const Product<T>& p) {
  constexpr int height = transposed ? 16 : 8;
  alignas(64) T packed[2 * tile_size * lanes<T>];
  for (Index k = 0; k < tile_size; k += transposed ? 1 : 2) {
    const T* const row = p.b.data + k * p.b.row_stride;
    store_interleaved(packed + (transposed ? 2 * k : k) * lanes<T>, load(row),
                      load(transposed ? row : row + p.b.row_stride));
  }
  Panel<T> panel{p.a.data,
                 transposed ? p.a.col_stride : p.a.row_stride,
                 packed,
                 p.c,
                 p.c_stride,
                 p.cols,
                 p.depth,
                 p.scale,
                 p.accumulate,
                 reinterpret_cast<std::uintptr_t>(p.ahead != nullptr ? p.ahead : packed),
                 256 * p.ahead_bytes / tile_area};
  for (Index top = 0; top < tile_size; top += height) multiply_pairs<transposed, height>(panel);
}

template <class T>
static void tile_product(const Product<T>& p) {
  if (!is_narrow(p)) {
    product(p);
  } else if (p.a.col_stride == 1) {
    multiply_narrow<false>(p);
  } else {
    multiply_narrow<true>(p);
  }
}

}  // namespace tcakit::simd
