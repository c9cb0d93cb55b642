#pragma once

// The widest vector that this object's compiler flags allow. For loops.cpp only: everything in
// these headers has internal linkage, so that no instruction set's copy can replace another's.

#include "simd/table.h"

namespace tcakit::simd {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
constexpr int registers = 32;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
constexpr int registers = 16;
#elif defined(__aarch64__)
constexpr int vector_bytes = 16;
constexpr int registers = 32;
#else
constexpr int vector_bytes = 16;
constexpr int registers = 16;
#endif

template <class T>
struct Types;

template <>
struct Types<double> {
  using Integer = std::uint64_t;
  using Vector __attribute__((vector_size(vector_bytes))) = double;
  using Bits __attribute__((vector_size(vector_bytes))) = Integer;
};

template <>
struct Types<float> {
  using Integer = std::uint32_t;
  using Vector __attribute__((vector_size(vector_bytes))) = float;
  using Bits __attribute__((vector_size(vector_bytes))) = Integer;
};

template <class T>
using Vector = typename Types<T>::Vector;
template <class T>
using Bits = typename Types<T>::Bits;
template <class T>
constexpr Index lanes = vector_bytes / sizeof(T);

template <class T>
static Vector<T> load(const T* from) {
  Vector<T> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
static void store(T* to, Vector<T> value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Subtracting zero, unlike adding it, is exact for −0 too, so it compiles to a plain broadcast.
template <class T>
static Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

template <class V>
static V larger(V a, V b) {
  return a < b ? b : a;
}

static constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }

}  // namespace tcakit::simd
