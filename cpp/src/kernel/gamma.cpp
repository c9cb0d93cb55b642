#include "kernel/gamma.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "base/input.h"
#include "base/median.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernel/tile.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

// Copies the part of tile (i, j) that is below the diagonal into the packed triangle `distances`.
// Returns false if any of those distances has cancelled.
bool copy_distances(const simd::DistanceTile<double>& tile, Index i, Index j, double* distances) {
  using Values = Eigen::Map<const Eigen::ArrayXd>;
  double margin = 0;
  for (Index r = i == j ? 1 : 0; r < tile.rows; ++r) {
    const Index row = i * tile_size + r;
    const Index cols = i == j ? r : tile_size;
    Eigen::Map<Eigen::ArrayXd> out(distances + row * (row - 1) / 2 + j * tile_size, cols);
    const auto norms = Values(tile.col_terms, cols) + tile.row_terms[r];
    out = Values(tile.values + r * tile_size, cols) + norms;
    margin = std::min(margin, (out * cancellation_limit<double> - norms).minCoeff());
  }
  return margin == 0;
}

// The distances between all pairs of rows.
Buffer<double> pair_distances(const Context& context, const Rows& rows, KernelType type) {
  const PackedRows<double> packed(context, rows, packing_for(rows, type));
  const TileScratch<double> scratch(context);
  Buffer<double> distances(rows.count() * (rows.count() - 1) / 2);
  parallel_for(context, packed.panels(), [&](Index task, int worker) {
    const Index i = packed.panels() - 1 - task;
    double* const tile = scratch[worker];
    for (Index j = 0; j <= i; ++j) {
      const PanelPair<double> pair{packed, i, packed, j};
      if (copy_distances(distance_tile(context, pair, tile), i, j, distances.data())) continue;
      copy_distances(accurate_distance_tile(context, pair, 0.0, tile), i, j, distances.data());
    }
  });
  return distances;
}

// In the order of pair_distances.
std::vector<double> pair_weights(const std::vector<Index>& sample, Span<double> weights) {
  std::vector<double> products;
  products.reserve(sample.size() * sample.size() / 2);
  for (Index i = 1; i < length(sample); ++i) {
    for (Index j = 0; j < i; ++j) products.push_back(weights[sample[i]] * weights[sample[j]]);
  }
  return products;
}

double median_distance(const Context& context, const Rows& rows, KernelType type,
                       Span<double> weights) {
  std::vector<Index> sample = gamma_sample(rows.count(), rows.cols());
  if (!first_distinct_row(context, rows.select(sample))) {
    // Nearly all rows are copies of one; any other row then gives the scale.
    const std::optional<Index> other = first_distinct_row(context, rows);
    require(other.has_value(), "gamma cannot be chosen because all ", rows.count(),
            " rows are equal; give gamma");
    sample = {0, other.value_or(0)};
  }
  const Buffer<double> distances = pair_distances(context, rows.select(sample), type);
  const Span<double> values(distances.data(), distances.size());
  const auto [lower, upper] = weights.empty()
                                  ? middle_values(context, values)
                                  : weighted_middle_values(values, pair_weights(sample, weights));
  const double median = type == KernelType::exponential ? (std::sqrt(lower) + std::sqrt(upper)) / 2
                                                        : (lower + upper) / 2;
  require(median > 1e-300, "gamma cannot be chosen because the distances underflow; scale X up");
  return median;
}

}  // namespace

std::vector<Index> gamma_sample(Index rows, Index cols) {
  // With many features a distance costs more, and distances vary less.
  return spread_sample(std::max<Index>(rows, 0), rows > 1000 && cols > 512 ? 500 : 1000, 0);
}

const char* kernel_name(KernelType type) { return kernel_names.at(static_cast<std::size_t>(type)); }

void check_kernel(const Kernel& kernel) {
  require(kernel.type <= KernelType::function, "the kernel type is unknown");
  if (kernel.gamma) check_positive(*kernel.gamma, "gamma");
  check_positive(kernel.degree, "degree");
  require(std::isfinite(kernel.coef0), "coef0=", kernel.coef0, " must be finite");
}

void check_pairwise_kernel(const Kernel& kernel) {
  check_kernel(kernel);
  require(with_type(kernel).type != KernelType::function,
          "only a fit can use a kernel function; call it yourself, and give the statistics its "
          "matrix with kernel='precomputed'");
  require(kernel.type != KernelType::precomputed && kernel.type != KernelType::primal, "kernel='",
          kernel_name(kernel.type), "' is no function of two rows, so only a fit can use it");
}

Kernel with_gamma(const Context& context, const Rows& rows, Kernel kernel, Span<double> weights) {
  kernel = with_type(std::move(kernel));
  if (kernel.type == KernelType::poly) {
    kernel.gamma = kernel.gamma.value_or(1 / static_cast<double>(rows.cols()));
  } else if (!is_distance_kernel(kernel.type)) {
    kernel.gamma.reset();
  } else if (!kernel.gamma) {
    kernel.gamma = 1 / median_distance(context, rows, kernel.type, weights);
  }
  return kernel;
}

double gamma_bytes(const Rows& rows, const Kernel& kernel, bool weighted) {
  if (kernel.gamma || !is_distance_kernel(kernel.type)) return 0;
  const double sample = real(std::min<Index>(rows.count(), 1000));
  return (weighted ? 16 : 5) * sample * sample +
         packed_bytes(rows, 8) * sample / real(rows.count());
}

Kernel with_type(Kernel kernel) {
  if (kernel.function) kernel.type = KernelType::function;
  return kernel;
}

}  // namespace tcakit
