#include "kernel/gamma.h"

#include "base/input.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernel/tile.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

// How some values lie towards the band low < value ≤ high.
struct BandCount {
  Index zeros = 0, below = 0;
  std::vector<double> inside;

  void operator+=(const BandCount& other) {
    zeros += other.zeros;
    below += other.below;
    inside.insert(inside.end(), other.inside.begin(), other.inside.end());
  }
};

BandCount tally_of(Span<double> values, double low, double high) {
  const Buffer<double> band(values.size + 1);
  Index zeros = 0, below = 0, inside = 0;
  for (const double value : values) {
    zeros += static_cast<Index>(value == 0);
    below += static_cast<Index>(value <= low);
    band.data()[inside] = value;
    inside += static_cast<Index>(value <= high) - static_cast<Index>(value <= low);
  }
  return {zeros, below, {band.data(), band.data() + inside}};
}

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

// One sweep discards all that lies outside a band which a subsample puts round the middle, and
// std::nth_element does the rest. Selecting from the whole would add about 7% to a fit of 2,000
// rows.
std::array<double, 2> middle_values(const Context& context, Span<double> values) {
  constexpr Index subsample_step = 251;  // a prime, so that it does not follow the rows' period
  std::vector<double> subsample;
  for (Index e = 0; e < values.size; e += subsample_step) {
    if (values[e] > 0) subsample.push_back(values[e]);
  }
  std::sort(subsample.begin(), subsample.end());
  for (Index margin = 2 + 2 * std::lround(std::sqrt(length(subsample)));; margin *= 4) {
    const Index centre = length(subsample) / 2;
    const double low = margin <= centre ? subsample[centre - margin] : 0;
    const double high = centre + margin < length(subsample) ? subsample[centre + margin] : HUGE_VAL;
    auto [zeros, below, band] =
        sum_of_blocks(context, values.size, 4 * rows_per_task(1), [&](Index first, Index size) {
          return tally_of({values.begin() + first, size}, low, high);
        });
    if (zeros == values.size) return {0, 0};
    const Index lower = (values.size + zeros - 1) / 2 - below;
    const Index upper = (values.size + zeros) / 2 - below;
    if (lower < 0 || upper >= length(band)) continue;
    std::nth_element(band.begin(), band.begin() + lower, band.end());
    return {band[lower], *std::min_element(band.begin() + upper, band.end())};
  }
}

std::array<double, 2> weighted_middle_values(Span<double> values, Span<double> weights) {
  std::vector<std::pair<double, double>> pairs;
  pairs.reserve(values.size);
  double half = 0;
  for (Index e = 0; e < values.size; ++e) {
    if (values[e] == 0 || weights[e] == 0) continue;
    pairs.emplace_back(values[e], weights[e]);
    half += weights[e] / 2;
  }
  std::sort(pairs.begin(), pairs.end());
  const auto first_past = [&pairs](double weight) {
    for (const auto& pair : pairs) {
      weight -= pair.second;
      if (weight < 0) return pair.first;
    }
    return 0.0;
  };
  // Half of the weight may end exactly between two values, which rounding must not hide.
  constexpr double tie = 1e-10;
  return {first_past((1 - tie) * half), first_past((1 + tie) * half)};
}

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
