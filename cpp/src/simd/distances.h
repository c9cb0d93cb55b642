#pragma once

// What is done to a tile of distances while it is still in cache.

#include "simd/vector.h"

namespace tcakit::simd {

// Vectors whose exponentials are taken side by side, so that no step waits for the one before.
constexpr int side_by_side = 4;

// x ← eˣ for x ≤ 0, as 2ᵏ·eʳ with |r| ≤ ½ ln 2. The Taylor series stops where its next term is
// below one unit in the last place, or for floats well below: that error has no random sign, so it
// would not cancel in an inexact pass's sums. Results that would be subnormal are 0.
template <class T>
[[gnu::always_inline]] inline static void exp_negative(Vector<T> (&x)[side_by_side]) {
  constexpr bool wide = sizeof(T) == 8;
  constexpr unsigned mantissa_bits = wide ? 52 : 23;
  constexpr int degree = wide ? 12 : 7;
  constexpr T lowest = wide ? -708 : -87;
  // Adding this rounds to an integer, which lands in the low bits of the sum.
  constexpr T rounder = T{1.5} * (typename Types<T>::Integer{1} << mantissa_bits);
  // The high part of ln 2 has few enough bits that its product with k is exact.
  constexpr T ln2_high = wide ? 0x1.62e42feep-1 : 0x1.63p-1;
  constexpr T ln2_low = wide ? 0x1.a39ef35793c76p-33 : -0x1.bd0106p-13;

  double factorial = 1;
#pragma GCC unroll 12
  for (int i = 2; i <= degree; ++i) factorial *= i;
  Vector<T> shifted[side_by_side], r[side_by_side], series[side_by_side];
#pragma GCC unroll 4
  for (int v = 0; v < side_by_side; ++v) {
    shifted[v] = x[v] * static_cast<T>(1.4426950408889634) + rounder;
    const Vector<T> k = shifted[v] - rounder;
    r[v] = x[v] - k * ln2_high - k * ln2_low;
    series[v] = broadcast(static_cast<T>(1 / factorial));
  }
#pragma GCC unroll 12
  for (int i = degree; i > 0; --i) {
    factorial /= i;
#pragma GCC unroll 4
    for (int v = 0; v < side_by_side; ++v) {
      series[v] = series[v] * r[v] + static_cast<T>(1 / factorial);
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < side_by_side; ++v) {
    const Bits<T> scaled = reinterpret_cast<Bits<T>>(series[v]) +
                           (reinterpret_cast<Bits<T>>(shifted[v]) << mantissa_bits);
    x[v] = x[v] < lowest ? Vector<T>{} : reinterpret_cast<Vector<T>>(scaled);
  }
}

template <class T>
static void decay(const DistanceTile<T>& tile, T gamma, bool root, T less) {
  const T* const col_terms = tile.col_terms;
  for (Index i = 0; i < tile.rows; ++i) {
    T* const row = tile.values + i * tile_size;
    const T row_term = tile.row_terms[i];
    for (Index j = 0; j < tile_size; j += lanes<T>) {
      store(row + j, larger(load(row + j) + (load(col_terms + j) + row_term), Vector<T>{}));
    }
    if (root) {
      for (Index j = 0; j < tile_size; ++j) row[j] = static_cast<T>(__builtin_sqrt(row[j]));
    }
    for (Index j = 0; j < tile_size; j += side_by_side * lanes<T>) {
      Vector<T> x[side_by_side];
#pragma GCC unroll 4
      for (int v = 0; v < side_by_side; ++v) x[v] = load(row + j + v * lanes<T>) * -gamma;
      exp_negative<T>(x);
#pragma GCC unroll 4
      for (int v = 0; v < side_by_side; ++v) store(row + j + v * lanes<T>, x[v] - less);
    }
  }
}

template <class T>
static Index screen(const DistanceTile<T>& tile, const T* row_limits, const T* col_limits,
                    std::uint16_t* hits) {
  Index count = 0;
  for (Index i = 0; i < tile.rows; ++i) {
    const T* const row = tile.values + i * tile_size;
    // Bit v of lane l stands for column v · lanes + l.
    Bits<T> found{};
    Bits<T> bit = found + 1;
    for (Index j = 0; j < tile_size; j += lanes<T>, bit += bit) {
      const Vector<T> distance = load(row + j) + (load(tile.col_terms + j) + tile.row_terms[i]);
      const Vector<T> limit = larger(load(col_limits + j), broadcast(row_limits[i]));
      found = distance <= limit ? found | bit : found;
    }
    for (Index lane = 0; lane < lanes<T>; ++lane) {
      for (std::uint64_t bits = found[lane]; bits != 0; bits &= bits - 1) {
        hits[count++] =
            static_cast<std::uint16_t>(i * tile_size + __builtin_ctzll(bits) * lanes<T> + lane);
      }
    }
  }
  return count;
}

}  // namespace tcakit::simd
