#pragma once

// The inner loops of the symmetric eigensolver.

#include "simd/vector.h"

namespace tcakit::simd {

// Rows `top` to `top + height` of the lower triangle. They share each load of v, w, u and out.
template <int height>
static void update_rows(double* a, Index stride, Index top, const double* v, const double* w,
                        const double* u, double* out) {
  constexpr Index step = lanes<double>;
  using V = Vector<double>;
  V positions{};
  for (Index lane = 0; lane < step; ++lane) positions[lane] = static_cast<double>(lane);
  V v_i[height], w_i[height], u_i[height], dots[height] = {};
  for (int r = 0; r < height; ++r) {
    v_i[r] = broadcast(v[top + r]);
    w_i[r] = broadcast(w[top + r]);
    u_i[r] = broadcast(u[top + r]);
  }
  a += top * stride;
  Index j = 0;
  for (; j + step <= top; j += step) {
    const V v_j = load(v + j), w_j = load(w + j), u_j = load(u + j);
    V sum = load(out + j);
#pragma GCC unroll 4
    for (int r = 0; r < height; ++r) {
      const V updated = load(a + r * stride + j) - v_i[r] * w_j - w_i[r] * v_j;
      store(a + r * stride + j, updated);
      sum += u_i[r] * updated;
      dots[r] += updated * u_j;
    }
    store(out + j, sum);
  }
  // The last vector holds the diagonal, which counts once.
#pragma GCC unroll 4
  for (int r = 0; r < height; ++r) {
    const auto diagonal = static_cast<double>(top + r - j);
    V updated = load(a + r * stride + j) - v_i[r] * load(w + j) - w_i[r] * load(v + j);
    updated = positions <= diagonal ? updated : V{};
    store(a + r * stride + j, updated);
    dots[r] += updated * load(u + j);
    double total = 0;
    for (Index lane = 0; lane < step; ++lane) total += dots[r][lane];
    store(out + j, positions == diagonal ? broadcast(total) : load(out + j) + u_i[r] * updated);
  }
}

static void update_and_apply(double* a, Index stride, Index size, const double* v, const double* w,
                             const double* u, double* out) {
  // A divisor of the lanes, so that the rows of a group end in the same vector.
  constexpr int height = lanes<double> >= 8 ? 4 : 2;
  for (Index j = 0; j < size; j += lanes<double>) store(out + j, Vector<double>{});
  Index i = 0;
  for (; i + height <= size; i += height) update_rows<height>(a, stride, i, v, w, u, out);
  for (; i < size; ++i) update_rows<1>(a, stride, i, v, w, u, out);
}

static void rotate(double* strip, const Rotation* rotations, Index count) {
  for (Index r = count - 1; r >= 0; --r) {
    const Rotation rotation = rotations[r];
    double* const upper = strip + rotation.row * strip_width;
    double* const lower = upper + strip_width;
    for (Index j = 0; j < strip_width; j += lanes<double>) {
      const Vector<double> x = load(upper + j);
      const Vector<double> y = load(lower + j);
      store(upper + j, rotation.cosine * x + rotation.sine * y);
      store(lower + j, rotation.cosine * y - rotation.sine * x);
    }
  }
}

static void reflect(double* strip, const double* u, Index size) {
  constexpr Index vectors = strip_width / lanes<double>;
  Vector<double> dots[vectors] = {};
  for (Index i = 0; i < size; ++i) {
    const double* const row = strip + i * strip_width;
    for (Index v = 0; v < vectors; ++v) dots[v] += u[i] * load(row + v * lanes<double>);
  }
  for (Index i = 0; i < size; ++i) {
    const double u_i = u[i];
    for (Index v = 0; v < vectors; ++v) {
      double* const at = strip + i * strip_width + v * lanes<double>;
      store(at, load(at) - u_i * dots[v]);
    }
  }
}

}  // namespace tcakit::simd
