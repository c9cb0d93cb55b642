#pragma once

// One register-blocked kernel for every dense product. The left operand is read where it lies,
// row-major or transposed, so a stored tile serves K·V and Kᵀ·V without being repacked.

#include "simd/vector.h"

namespace tcakit::simd {

enum class Pairing : std::uint8_t { product, squared_difference, absolute_difference };

// A strip of b this deep and `most_vectors` wide stays in the first-level cache.
constexpr Index panel_depth = 128;
constexpr int most_vectors = registers / 8;

// A block of the result, with the packed strip of b that feeds it.
template <class T>
struct Panel {
  const T* a;
  Index a_stride;
  const T* b;
  T* c;
  Index c_stride, cols, depth;
  T scale;
  bool accumulate;
  std::uintptr_t ahead;
  Index ahead_step;  // bytes for each vector operation, times 256
};

template <Pairing pairing, class T>
static Vector<T> paired(Vector<T> a, Vector<T> b) {
  if constexpr (pairing == Pairing::product) {
    return a * b;
  } else if constexpr (pairing == Pairing::squared_difference) {
    return (a - b) * (a - b);
  } else {
    const auto sign = reinterpret_cast<Bits<T>>(broadcast(T{-0.0}));
    return reinterpret_cast<Vector<T>>(reinterpret_cast<Bits<T>>(a - b) & ~sign);
  }
}

// One copy: inlined into every block, it would treble the time to compile.
template <class T>
[[gnu::noinline]] static void finish_tail(T* to, const T* values, Index count, bool accumulate) {
  for (Index j = 0; j < count; ++j) to[j] = accumulate ? to[j] + values[j] : values[j];
}

template <class T>
static void finish(const Panel<T>& panel, T* to, Index count, Vector<T> sum) {
  if (count >= lanes<T>) {
    store(to, panel.accumulate ? load(to) + panel.scale * sum : panel.scale * sum);
    return;
  }
  T values[lanes<T>];
  store(values, panel.scale * sum);
  finish_tail(to, values, count, panel.accumulate);
}

// One cache line is fetched at each step of the depth: `step` bytes apart within a run of steps,
// and `jump` bytes from one run to the next.
struct Fetch {
  std::uintptr_t from;
  Index step, jump;
};
constexpr Index fetch_run = 16;

// What the caller asked for, else the part of a that comes next: the hardware does not foresee it.
template <bool transposed, int height, int vectors, class T>
static Fetch next_fetch(Panel<T>& panel) {
  const Index stride = panel.a_stride * sizeof(T);
  const auto a = reinterpret_cast<std::uintptr_t>(panel.a);
  if (panel.ahead != 0) {
    const Index step = panel.ahead_step * height * vectors / 256;
    const Fetch fetch{panel.ahead, step, fetch_run * step};
    panel.ahead += step * panel.depth;
    return fetch;
  }
  if (transposed) return {a + panel_depth * stride, stride, fetch_run * stride};
  return {a + stride * 2 * height, panel_depth / fetch_run * sizeof(T), stride};
}

template <Pairing pairing, bool transposed, int height, int vectors, class T>
static void multiply_block(Panel<T>& shared) {
  Fetch fetch = next_fetch<transposed, height, vectors>(shared);
  const Panel<T> panel = shared;  // a copy that stores to c cannot alias
  // A transposed a is read down its columns, which the hardware does not foresee. It is fetched
  // into the first-level cache some rows ahead, unless its rows share so few sets that this would
  // evict.
  const Index row_bytes = panel.a_stride * sizeof(T);
  const Index soon_step = row_bytes % 512 == 0 ? 0 : row_bytes;
  const auto soon = reinterpret_cast<std::uintptr_t>(panel.a + height - 1) + 8 * soon_step;
  Vector<T> sums[height][vectors] = {};
  for (Index k = 0; k < panel.depth; fetch.from += fetch.jump) {
    const Index end = smaller(k + fetch_run, panel.depth);
    for (std::uintptr_t line = fetch.from; k < end; ++k, line += fetch.step) {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
      if (transposed) __builtin_prefetch(reinterpret_cast<const void*>(soon + k * soon_step));
#pragma GCC unroll 8
      for (int i = 0; i < height; ++i) {
        const Vector<T> a =
            broadcast(panel.a[transposed ? k * panel.a_stride + i : i * panel.a_stride + k]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) {
          sums[i][v] += paired<pairing, T>(a, load(panel.b + (k * vectors + v) * lanes<T>));
        }
      }
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < height; ++i) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      const Index count = v + 1 < vectors ? lanes<T> : panel.cols - v * lanes<T>;
      finish(panel, panel.c + i * panel.c_stride + v * lanes<T>, count, sums[i][v]);
    }
  }
  shared.a += height * (transposed ? 1 : panel.a_stride);
  shared.c += height * panel.c_stride;
}

template <Pairing pairing, bool transposed, int height, int vectors, class T>
static void multiply_rows(Panel<T>& panel, Index rows) {
  // Eight rows go as four and four: the sums of two rows would wait for each other.
  for (; rows >= height && (height != 6 || rows != 8); rows -= height) {
    multiply_block<pairing, transposed, height, vectors>(panel);
  }
  if constexpr (height > 1) {
    multiply_rows<pairing, transposed, (height > 4 ? 4 : height / 2), vectors>(panel, rows);
  }
}

template <int vectors, class T>
static void pack_strip(Strided<T> b, Index depth, Index cols, T* packed) {
  constexpr Index width = vectors * lanes<T>;
  for (Index k = 0; k < depth; ++k, packed += width) {
    const T* row = b.data + k * b.row_stride;
    if (b.col_stride == 1 && cols == width) {
      for (Index j = 0; j < width; j += lanes<T>) store(packed + j, load(row + j));
      continue;
    }
    store(packed + width - lanes<T>, Vector<T>{});
    if (b.col_stride == 1 && cols >= lanes<T>) {
      for (Index j = 0; j < width - lanes<T>; j += lanes<T>) store(packed + j, load(row + j));
      store(packed + cols - lanes<T>, load(row + cols - lanes<T>));
    } else {
      for (Index j = 0; j < cols; ++j) packed[j] = row[j * b.col_stride];
    }
  }
}

template <Pairing pairing, bool transposed, int vectors, class T>
static void multiply_strip(Panel<T>& panel, Strided<T> b, Index rows, T* packed) {
  if constexpr (vectors > 1) {
    if (panel.cols <= (vectors - 1) * lanes<T>) {
      multiply_strip<pairing, transposed, vectors - 1>(panel, b, rows, packed);
      return;
    }
  }
  pack_strip<vectors>(b, panel.depth, panel.cols, packed);
  // The sums take three quarters of the registers at most.
  multiply_rows<pairing, transposed, (vectors == most_vectors ? 6 : 8), vectors>(panel, rows);
}

// Packing b would take longer than a few rows' product with it. The sums keep the order that they
// have for many rows. Vectors past the last column move back onto it, and repeat work.
template <Pairing pairing, int height, int vectors, class T>
[[gnu::noinline]] static void multiply_unpacked(const Product<T>& p) {
  for (Index k = 0; k < p.depth; k += panel_depth) {
    for (Index first = 0; first < p.cols; first += vectors * lanes<T>) {
      Index columns[vectors];
      for (int v = 0; v < vectors; ++v)
        columns[v] = smaller(first + v * lanes<T>, p.cols - lanes<T>);
      Vector<T> sums[height][vectors] = {};
      for (Index i = k; i < smaller(k + panel_depth, p.depth); ++i) {
        const T* const b = p.b.data + i * p.b.row_stride;
#pragma GCC unroll 3
        for (int r = 0; r < height; ++r) {
          const Vector<T> a = broadcast(p.a.data[r * p.a.row_stride + i * p.a.col_stride]);
#pragma GCC unroll 8
          for (int v = 0; v < vectors; ++v)
            sums[r][v] += paired<pairing, T>(a, load(b + columns[v]));
        }
      }
      Panel<T> panel{};
      panel.scale = p.scale;
      panel.accumulate = p.accumulate || k > 0;
#pragma GCC unroll 3
      for (int r = 0; r < height; ++r) {
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) {
          const Index j = first + v * lanes<T>;
          T* const to = p.c + r * p.c_stride;
          if (j == columns[v]) {
            finish(panel, to + j, lanes<T>, sums[r][v]);
          } else if (j < p.cols) {
            T values[lanes<T>];
            store(values, p.scale * sums[r][v]);
            finish_tail(to + j, values + (j - columns[v]), p.cols - j, panel.accumulate);
          }
        }
      }
    }
  }
}

template <Pairing pairing, bool transposed, class T>
static void multiply(const Product<T>& p) {
  if (p.b.col_stride == 1 && p.cols >= lanes<T> && p.depth > 0) {
    if (p.rows == 1 && p.cols <= 3 * lanes<T>) return multiply_unpacked<pairing, 1, 3>(p);
    if (p.rows == 1) return multiply_unpacked<pairing, 1, 8>(p);
    if (p.rows == 2) return multiply_unpacked<pairing, 2, 4>(p);
    if (p.rows == 3) return multiply_unpacked<pairing, 3, 4>(p);
  }
  constexpr Index width = most_vectors * lanes<T>;
  alignas(64) T packed[panel_depth * width];
  const Index operations = p.rows * p.depth * ((p.cols + lanes<T> - 1) / lanes<T>);
  Panel<T> panel{};
  panel.a_stride = transposed ? p.a.col_stride : p.a.row_stride;
  panel.b = packed;
  panel.c_stride = p.c_stride;
  panel.scale = p.scale;
  panel.ahead = reinterpret_cast<std::uintptr_t>(p.ahead);
  panel.ahead_step = operations > 0 ? 256 * p.ahead_bytes / operations : 0;
  const bool compact_b =
      p.ahead == nullptr && p.rows > 0 && p.b.col_stride == 1 && p.b.row_stride < 2 * p.cols;
  for (Index k = 0; k == 0 || k < p.depth; k += panel_depth) {
    panel.depth = smaller(panel_depth, p.depth - k);
    panel.accumulate = p.accumulate || k > 0;
    for (Index j = 0; j < p.cols; j += width) {
      panel.a = p.a.data + k * p.a.col_stride;
      panel.c = p.c + j;
      panel.cols = smaller(width, p.cols - j);
      const T* corner = p.b.data + k * p.b.row_stride + j * p.b.col_stride;
      // The first strip fetched a's next panel, so the second is free to fetch b's.
      const bool fetch_b = compact_b && j == width && k + panel_depth < p.depth;
      if (fetch_b) {
        panel.ahead = reinterpret_cast<std::uintptr_t>(corner - j + panel_depth * p.b.row_stride);
        panel.ahead_step = 256 * p.b.row_stride * sizeof(T) / (p.rows * most_vectors);
      }
      multiply_strip<pairing, transposed, most_vectors>(
          panel, Strided<T>{corner, p.b.row_stride, p.b.col_stride}, p.rows, packed);
      if (fetch_b) panel.ahead = 0;
    }
  }
}

template <class T>
static void product(const Product<T>& p) {
  if (p.a.col_stride == 1) {
    multiply<Pairing::product, false>(p);
  } else {
    multiply<Pairing::product, true>(p);
  }
}

}  // namespace tcakit::simd
