#pragma once

// The hot loops, compiled once for each instruction set. Only pointers and plain structs cross
// this table, and its objects use no library template: the linker could keep an AVX-512 copy of
// one for baseline callers.

#include <cstddef>
#include <cstdint>

namespace tcakit::simd {

using Index = std::ptrdiff_t;

// Rows and columns of a kernel tile. Two tiles of doubles fit in a 256 KiB cache.
constexpr Index tile_size = 128;
constexpr Index tile_area = tile_size * tile_size;
// Columns of the strips in which eigenvectors are rebuilt.
constexpr Index strip_width = 32;

template <class T>
struct Strided {
  const T* data;
  Index row_stride;
  Index col_stride;
};

// cᵢⱼ (+)= scale · Σₖ pair(aᵢₖ, bₖⱼ). One stride of a must be 1.
template <class T>
struct Product {
  Index rows, cols, depth;
  Strided<T> a, b;
  T* c;
  Index c_stride;
  T scale = 1;
  bool accumulate = true;
  // Memory to fetch into cache meanwhile, for the product that follows.
  const void* ahead = nullptr;
  Index ahead_bytes = 0;
};

// A tile whose distances are dᵢⱼ = valuesᵢⱼ + row_termsᵢ + col_termsⱼ.
template <class T>
struct DistanceTile {
  T* values;
  Index rows;
  const T* row_terms;
  const T* col_terms;
};

template <class T>
struct TileLoops {
  void (*product)(const Product<T>&);
  // The same, tuned for an a that is a tile. The order of its sums depends on the shape.
  void (*tile_product)(const Product<T>&);
  // These two need a.row_stride = 1.
  void (*squared_difference)(const Product<T>&);
  void (*absolute_difference)(const Product<T>&);
  // valuesᵢⱼ ← exp(−gamma · dᵢⱼ) − less, or the same with √dᵢⱼ.
  void (*decay)(const DistanceTile<T>&, T gamma, bool root, T less);
  // tileᵢⱼ ← tileᵢⱼ − shiftⱼ
  void (*subtract_row)(T* tile, Index rows, Index cols, const T* shift);
  // Fills two rows of tile_size: the weighted sums of a tile's columns, and of their squares.
  void (*sum_columns)(const T* tile, Index rows, const T* weights, T* out);
  // to ← to + scale · from
  void (*add_scaled)(double scale, const T* from, Index count, double* to);
};

// Turns rows `row` and `row + 1` in their plane.
struct Rotation {
  double cosine, sine;
  Index row;
};

struct CsrRows {
  const std::int64_t* offsets;
  const std::int64_t* columns;
  const double* values;
  Index rows;
};

// Points are scanned in strips of this many, by at most so many queries at once.
constexpr Index point_strip = 16, most_scanned = 8;
// Offsets are cut to this size, so that the sum of their squares stays finite in float32.
constexpr float largest_offset = 1e15F;

// Queries that visit a group of points. Each query has a list of its nearest points so far, in
// increasing order. An entry is the bits of a squared distance in float32, above a point's number.
struct PointScan {
  // Offsets from the origin, times the scale. Coordinate k of a strip's point j is at
  // [k · point_strip + j]. The last strip is filled up with infinity.
  const float* points;
  const std::uint32_t* numbers;
  Index count, depth;
  const double* origin;
  double scale;
  const double* queries;         // row-major
  const std::int32_t* visitors;  // positions among the queries
  Index visitor_count;
  std::uint64_t* lists;
  Index list_size;
  float* scratch;  // most_scanned · depth
};

struct Table {
  const char* name;
  TileLoops<double> f64;
  TileLoops<float> f32;
  // Lists i · tile_size + j wherever dᵢⱼ ≤ max(row_limitsᵢ, col_limitsⱼ), and gives the count.
  Index (*screen)(const DistanceTile<double>&, const double* row_limits, const double* col_limits,
                  std::uint16_t* hits);
  // A ← A − v wᵀ − w vᵀ, then out ← A u, with only these rows of a lower triangle. The first
  // is a multiple of 8. Rows and vectors are padded.
  void (*update_and_apply)(double* a, Index stride, Index first, Index end, const double* v,
                           const double* w, const double* u, double* out);
  // Applies the rotations to a strip, last first.
  void (*rotate)(double* strip, const Rotation* rotations, Index count);
  // out ← A · dense.
  void (*sparse_product)(const CsrRows& a, const double* dense, Index dense_stride, Index cols,
                         double* out, Index out_stride);
  // Offers each point to each visitor's list.
  void (*scan_points)(const PointScan&);
  double (*squared_distance)(const double* x, const double* y, Index size);
};

extern const Table baseline_table;
extern const Table avx2_table;
extern const Table avx512_table;

}  // namespace tcakit::simd
