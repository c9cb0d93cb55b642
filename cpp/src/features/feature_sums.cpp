#include "features/feature_sums.h"

#include "base/parallel.h"
#include "kernel/tile.h"

namespace tcakit {
namespace {

// A block of narrow rows holds a megabyte.
Index block_rows(Index width) { return std::max<Index>(rows_per_sum, 131072 / width); }

// Scales the features by the roots of their weights.
void add_scatter(const Context& context, MatRef features, Span<double> weights, FeatureSums& sums) {
  RowVec shares(features.rows());
  for (Index i = 0; i < shares.size(); ++i) shares(i) = weight_at(weights, i);
  sums.count_rows(features.rows(), weights);
  add_product(context, shares, features, sums.totals);
  shares = shares.cwiseSqrt();
  scale_rows(context, features, {shares.data(), weights.size});
  add_symmetric_product(context, features.transpose(), features, sums.squares);
}

// Twice the rows of a block in double precision take its memory.
constexpr Index rounded_rows = 2 * rows_per_sum;

// A smaller sweep is over in a second or so, and has too few blocks for their errors to average
// out.
constexpr Index least_rows = 50'000;
constexpr double least_products = 2e10;
// Whitening divides the errors of the sums by the pivots. Under this share of k(x, x), they were
// measured to pass the default tolerance.
constexpr double least_pivot_share = 2e-3;
// In widths of the kernel. Rounding moves a row this far out by a few millionths of a width.
constexpr double farthest_reach = 100;

// Scales the features by the roots of their weights, as shares of the largest.
void add_rounded_scatter(const Context& context, const RoundedBlock& features, Span<double> weights,
                         FeatureSums& sums) {
  const double largest = weights.empty() ? 1 : *std::max_element(weights.begin(), weights.end());
  sums.count_rows(features.rows(), weights);
  parallel_for(context, features.bands(), [&](Index k, int) {
    RoundedBlock::Band band = features.band(k);
    for (Index i = 0; i < band.rows(); ++i) {
      context.simd().f32.add_scaled(weight_at(weights, i), &band(i, 0), band.cols(),
                                    &sums.totals(k * RoundedBlock::band_width));
      if (!weights.empty()) band.row(i) *= static_cast<float>(std::sqrt(weights[i] / largest));
    }
  });
  features.add_gram(context, features, largest, sums.squares);
}

// Some rows' part of a thin pass. The kernel is made a panel of rows at a time, and both products
// are taken while that is in cache.
template <class T>
void add_thin(const Context& context, const FeatureMap& map, const PackedRows<T>& landmarks,
              const Rows& all_rows, Index top, Index count, Span<double> weights,
              const Sweep& sweep, const ThinDirections& thin, FeatureSums& sums) {
  using Values = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const simd::TileLoops<T>& loops = context.loops<T>();
  const Index width = sweep.with_scatter ? thin.weights.cols() : 0;
  const Values directions = thin.weights.cast<T>(), shift = map.shift().cast<T>();
  const Buffer<T> tiles(landmarks.panels() * tile_area);
  Values images = Values::Zero(landmarks.count(), width), embedded(tile_size, width),
         shares(tile_size, 1), own(2, tile_size);
  // As shares of the largest, any weights fit a float.
  const double largest =
      weights.empty() ? 1 : *std::max_element(&weights[top], &weights[top] + count) + 1e-300;
  std::vector<std::vector<FactorEntry>> entries(sweep.terms.size());
  for (Index first = top; first < top + count; first += tile_size) {
    const Index size = std::min(tile_size, top + count - first);
    const PackedRows<T> panel(context, all_rows.slice(first, size), landmarks.packing());
    for (Index i = 0; i < size; ++i)
      shares(i) = static_cast<T>(weight_at(weights, first + i) / largest);
    for (Index t = 0; t < length(entries); ++t)
      entries[t] = sweep.terms[t]->factor_entries(first, size);
    for (Index k = 0; k < landmarks.panels(); ++k) {
      T* const tile = tiles.data() + k * tile_area;
      const Index left = k * tile_size, cols = landmarks.height(k);
      kernel_tile<T>(context, map.kernel(), {panel, 0, landmarks, k}, tile);
      loops.subtract_row(tile, size, cols, &shift(left));
      for (Index t = 0; t < length(entries); ++t) {
        for (const FactorEntry& entry : entries[t]) {
          loops.add_scaled(entry.value, tile + entry.row * tile_size, cols,
                           &sums.moments[t].values(entry.column, left));
        }
      }
      if (width == 0) continue;
      loops.sum_columns(tile, size, shares.data(), own.data());
      sums.kernel_sums.middleCols(left, cols) +=
          largest * own.leftCols(cols).template cast<double>();
      loops.product({size,
                     width,
                     cols,
                     {tile, tile_size, 1},
                     {&directions(left, 0), width, 1},
                     embedded.data(),
                     width,
                     1,
                     k > 0});
    }
    for (Index i = 0; i < size && !weights.empty(); ++i) embedded.row(i) *= shares(i);
    for (Index k = 0; k < landmarks.panels() && width > 0; ++k) {
      loops.product({landmarks.height(k),
                     width,
                     size,
                     {tiles.data() + k * tile_area, 1, tile_size},
                     {embedded.data(), width, 1},
                     &images(k * tile_size, 0),
                     width});
    }
  }
  if (width > 0) sums.squares += largest * images.template cast<double>();
}

}  // namespace

FeatureSums::FeatureSums(Index width, const Sweep& sweep) {
  if (sweep.with_scatter) {
    totals.setZero(width);
    squares.setZero(width, sweep.thin ? sweep.thin->weights.cols() : width);
    kernel_sums.setZero(sweep.thin ? 2 : 0, width);
  }
  for (const TermPtr& term : sweep.terms) moments.push_back(term->zero_moment(width));
}

void FeatureSums::count_rows(Index rows, Span<double> weights) {
  const Eigen::Map<const Vec> given(weights.data, weights.size);
  count += weights.empty() ? real(rows) : given.sum();
  squared_weights += weights.empty() ? real(rows) : given.squaredNorm();
}

void FeatureSums::operator+=(const FeatureSums& other) {
  require(totals.size() == other.totals.size() && moments.size() == other.moments.size(),
          "the chunks' sums are of different features");
  count += other.count;
  squared_weights += other.squared_weights;
  trace += other.trace;
  totals += other.totals;
  squares += other.squares;
  kernel_sums += other.kernel_sums;
  for (Index t = 0; t < length(moments); ++t) {
    moments[t].values += other.moments[t].values;
    moments[t].totals += other.moments[t].totals;
    moments[t].squares += other.moments[t].squares;
  }
}

void FeatureSums::move_into(const Sweep& sweep, Moments& out) {
  if (sweep.with_scatter) {
    out.count = count;
    out.mean = totals / count;
  }
  if (sweep.with_scatter && !sweep.thin) {
    out.scatter = std::move(squares);
    out.scatter.noalias() -= totals.transpose() * out.mean;
    mirror(out.scatter);
    require(out.scatter.allFinite(), "the kernel overflows: scale X down");
  }
  for (Index t = 0; t < length(moments); ++t) {
    Moment& moment = moments[t];
    if (sweep.terms[t]->shape() == Term::Shape::thin) {
      moment.values.noalias() -= moment.totals * out.mean;
    } else {
      mirror(moment.values);
    }
    out.of_terms[sweep.terms[t]] = std::move(moment);
  }
}

FeatureSums sum_features(const Context& context, const FeatureMap& map, const Rows& rows,
                         Span<double> weights, const Sweep& sweep) {
  FeatureSums sums(map.width(), sweep);
  const Index block = std::min(rows.count(), block_rows(map.width()));
  const Index stride = map.width() < 64 ? map.width() : padded_stride(map.width());
  const Buffer<double> memory(block * stride);
  for (Index first = 0; first < rows.count(); first += block) {
    context.advance(real(first) / real(rows.count()));
    const Rows part = rows.slice(first, std::min(block, rows.count() - first));
    MatMap features(memory.data(), part.count(), map.width(), Eigen::OuterStride<>(stride));
    map.fill(context, part, features);
    for (Index t = 0; t < length(sweep.terms); ++t) {
      sweep.terms[t]->add_rows(context, {map, rows, first, features}, sums.moments[t]);
    }
    if (!sweep.with_scatter) continue;
    const Span<double> shares = weights.empty() ? weights : Span(&weights[first], part.count());
    if (map.width() < map.cols() || map.has_landmarks()) {
      sums.trace += map.trace(context, part, shares);
    }
    add_scatter(context, features, shares, sums);
  }
  return sums;
}

FeatureSums sum_thin(const Context& context, const FeatureMap& map, const Rows& rows,
                     Span<double> weights, const Sweep& sweep) {
  // A part takes so many rows at a time, in its own precision, and then adds them to its own sums.
  const Index count = 2 * context.threads();
  const Index step = std::min<Index>(4096, round_up(ceil_div(rows.count(), count), tile_size));
  std::vector<FeatureSums> parts(count, FeatureSums(map.shift().size(), sweep));
  const ThinDirections thin = sweep.thin.value_or(ThinDirections());
  const PackedRows<double>& landmarks = *std::get<Anchors<double>>(map.landmarks());
  const Anchors<float> rounded = thin.single ? rounded_copy(context, landmarks) : nullptr;
  for (Index first = 0; first < rows.count(); first += count * step) {
    context.advance(real(first) / real(rows.count()));
    parallel_blocks(context, std::min(count * step, rows.count() - first), step,
                    [&](Index top, Index size, int) {
                      const auto add = [&](const auto& packed) {
                        add_thin(context.serial(), map, packed, rows, first + top, size, weights,
                                 sweep, thin, parts[top / step]);
                      };
                      rounded ? add(*rounded) : add(landmarks);
                    });
  }
  FeatureSums sums = std::move(parts[0]);
  for (Index k = 1; k < count; ++k) {
    for (Moment& moment : parts[k].moments) moment.totals = moment.squares *= 0;
    sums += parts[k];
  }
  if (sweep.with_scatter) {
    sums.count_rows(rows.count(), weights);
    sums.trace = map.trace(context, rows, weights);
    sums.totals = sums.kernel_sums.row(0);
  }
  if (!map.recombined()) return sums;
  if (sweep.with_scatter) sums.totals = product(context, sums.totals, map.forward());
  for (Moment& moment : sums.moments)
    moment.values = product(context, moment.values, map.forward());
  return sums;
}

double sweep_bytes(Index width) { return 8 * real(block_rows(width)) * real(width + 17); }

void round_if_it_pays(const Context& context, FeatureMap& map, const Rows& rows) {
  if (!map.has_landmarks() || map.recombined() || rows.count() < least_rows ||
      real(rows.count()) * std::pow(real(map.width()), 2) < least_products ||
      map.least_pivot_share() < least_pivot_share ||
      reach_of(context, rows, map.kernel()) > farthest_reach) {
    return;
  }
  map.round_landmarks(context);
}

FeatureSums sum_rounded_features(const Context& context, const FeatureMap& map, const Rows& rows,
                                 Span<double> weights, const Sweep& sweep) {
  FeatureSums sums(map.width(), sweep);
  for (Index first = 0; first < rows.count(); first += rounded_rows) {
    context.advance(real(first) / real(rows.count()));
    const Rows part = rows.slice(first, std::min(rounded_rows, rows.count() - first));
    const RoundedBlock features(part.count(), map.width());
    map.fill(context, part, features);
    for (Index t = 0; t < length(sweep.terms); ++t) {
      sweep.terms[t]->add_rounded_rows(context, {map, rows, first, features}, sums.moments[t]);
    }
    if (!sweep.with_scatter) continue;
    const Span<double> shares = weights.empty() ? weights : Span(&weights[first], part.count());
    sums.trace += map.trace(context, part, shares);
    add_rounded_scatter(context, features, shares, sums);
  }
  return sums;
}

}  // namespace tcakit
