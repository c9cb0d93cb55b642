#pragma once

// The inner loops of the symmetric eigensolver.

#include "simd/vector.h"

namespace tcakit::simd {

static void update_and_apply(double* a, Index stride, Index size, const double* v, const double* w,
                             const double* u, double* out) {
  constexpr Index step = lanes<double>;
  using V = Vector<double>;
  V positions{};
  for (Index lane = 0; lane < step; ++lane) positions[lane] = static_cast<double>(lane);
  for (Index j = 0; j < size; j += step) store(out + j, V{});

  for (Index i = 0; i < size; ++i) {
    double* const row = a + i * stride;
    const double v_i = v[i];
    const double w_i = w[i];
    const double u_i = u[i];
    V dot{};
    Index j = 0;
    for (; j + step <= i; j += step) {
      const V updated = load(row + j) - v_i * load(w + j) - w_i * load(v + j);
      store(row + j, updated);
      store(out + j, load(out + j) + u_i * updated);
      dot += updated * load(u + j);
    }
    // The last vector holds the diagonal, which counts once.
    const auto diagonal = static_cast<double>(i - j);
    V updated = load(row + j) - v_i * load(w + j) - w_i * load(v + j);
    updated = positions <= diagonal ? updated : V{};
    store(row + j, updated);
    dot += updated * load(u + j);
    double total = 0;
    for (Index lane = 0; lane < step; ++lane) total += dot[lane];
    store(out + j, positions == diagonal ? broadcast(total) : load(out + j) + u_i * updated);
  }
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
