#pragma once

// The inner loops of the approximate neighbour search.

#include "simd/vector.h"

namespace tcakit::simd {

constexpr int strip_vectors = point_strip / lanes<float>;
// The queries that meet a strip at once. Their sums take five eighths of the registers at most.
constexpr int scan_height = smaller(most_scanned, registers * 5 / 8 / strip_vectors);

static float last_distance(const std::uint64_t* list, Index size) {
  const auto bits = static_cast<std::uint32_t>(list[size - 1] >> 32U);
  float distance = 0;
  __builtin_memcpy(&distance, &bits, sizeof bits);
  return distance;
}

static void insert_match(std::uint64_t* list, Index size, float distance, std::uint32_t number) {
  std::uint32_t bits = 0;
  __builtin_memcpy(&bits, &distance, sizeof bits);
  const std::uint64_t match = std::uint64_t{bits} << 32U | number;
  Index place = size - 1;
  if (match >= list[place]) return;
  for (; place > 0 && match < list[place - 1]; --place) list[place] = list[place - 1];
  list[place] = match;
}

// Offers the strip of points from `first` on to the queries in the scratch memory. Distances come
// from differences: in float32, the dot-product form would cancel on unscaled columns.
static void scan_strip(const PointScan& scan, Index first, std::uint64_t* const* lists,
                       float* limits) {
  const Index depth = scan.depth;
  const float* const strip = scan.points + first * depth;
  const float* const queries = scan.scratch;
  Vector<float> sums[scan_height][strip_vectors] = {};
  for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 8
    for (int i = 0; i < scan_height; ++i) {
      const Vector<float> query = broadcast(queries[i * depth + k]);
#pragma GCC unroll 4
      for (int v = 0; v < strip_vectors; ++v) {
        const Vector<float> gap = query - load(strip + k * point_strip + v * lanes<float>);
        sums[i][v] += gap * gap;
      }
    }
  }

  // Bit b of lane l stands for distances[b · lanes + l].
  float distances[scan_height * point_strip];
  Bits<float> found{};
#pragma GCC unroll 32
  for (unsigned b = 0; b < scan_height * strip_vectors; ++b) {
    const Vector<float> sum = sums[b / strip_vectors][b % strip_vectors];
    store(distances + b * lanes<float>, sum);
    found = sum <= limits[b / strip_vectors] ? found | (1U << b) : found;
  }
  // Two lanes at a time, as most are empty.
  for (Index lane = 0; lane < lanes<float>; lane += 2) {
    std::uint64_t bits = found[lane] | std::uint64_t{found[lane + 1]} << 32U;
    for (; bits != 0; bits &= bits - 1) {
      const int bit = __builtin_ctzll(bits);
      const Index at = bit % 32 * lanes<float> + lane + bit / 32;
      const Index i = at / point_strip;
      insert_match(lists[i], scan.list_size, distances[at], scan.numbers[first + at % point_strip]);
      limits[i] = last_distance(lists[i], scan.list_size);
    }
  }
}

static void scan_points(const PointScan& scan) {
  for (Index top = 0; top < scan.visitor_count; top += scan_height) {
    std::uint64_t* lists[scan_height];
    float limits[scan_height];
    for (Index i = 0; i < scan_height; ++i) {
      // A short group is filled up with its last query, under a limit that nothing meets.
      const Index visitor = scan.visitors[smaller(top + i, scan.visitor_count - 1)];
      lists[i] = scan.lists + visitor * scan.list_size;
      limits[i] = top + i < scan.visitor_count ? last_distance(lists[i], scan.list_size) : -1;
      const double* const query = scan.queries + visitor * scan.depth;
      for (Index k = 0; k < scan.depth; ++k) {
        const auto offset = static_cast<float>((query[k] - scan.origin[k]) * scan.scale);
        const float bounded = offset < largest_offset ? offset : largest_offset;
        scan.scratch[i * scan.depth + k] = larger(bounded, -largest_offset);
      }
    }
    for (Index first = 0; first < scan.count; first += point_strip) {
      scan_strip(scan, first, lists, limits);
    }
  }
}

static double squared_distance(const double* x, const double* y, Index size) {
  constexpr int chains = 4;  // independent sums, so that no addition waits for the last
  Vector<double> sums[chains] = {};
  Index k = 0;
  for (; k + chains * lanes<double> <= size; k += chains * lanes<double>) {
#pragma GCC unroll 4
    for (int c = 0; c < chains; ++c) {
      const Vector<double> gap = load(x + k + c * lanes<double>) - load(y + k + c * lanes<double>);
      sums[c] += gap * gap;
    }
  }
  const Vector<double> by_lane = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double sum = 0;
  for (Index lane = 0; lane < lanes<double>; ++lane) sum += by_lane[lane];
  for (; k < size; ++k) sum += (x[k] - y[k]) * (x[k] - y[k]);
  return sum;
}

}  // namespace tcakit::simd
