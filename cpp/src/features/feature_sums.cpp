#include "features/feature_sums.h"

#include "base/parallel.h"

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
      context.simd().add_scaled(weight_at(weights, i), &band(i, 0), band.cols(),
                                &sums.totals(k * RoundedBlock::band_width));
      if (!weights.empty()) band.row(i) *= static_cast<float>(std::sqrt(weights[i] / largest));
    }
  });
  features.add_gram(context, features, largest, sums.squares);
}

// Deflating shrinks the features, and the errors of their sums with them, so that smaller pivots
// will do. It takes the fewest leading landmarks that are enough. With over an eighth, it would not
// pay.
std::optional<Deflation> sufficient_deflation(const Context& context, const FeatureMap& map) {
  const Mat features = map.landmark_kernel().rowwise() - map.shift();
  const std::vector<Index>& pivots = map.pivots();
  for (Index count = 24; 8 * count <= length(pivots); count += count / 2) {
    const auto lower = map.lower().topLeftCorner(count, count);
    if (std::pow(lower(count - 1, count - 1), 2) < least_pivot_share) break;
    Deflation deflation(context, map.landmark_kernel(), {pivots.begin(), pivots.begin() + count},
                        lower);
    Mat rest = features;
    deflation.apply(context, rest);
    rest(all, deflation.leading()).setZero();
    const double shrunk = rest.squaredNorm() / features.squaredNorm();
    if (map.least_pivot_share() >= least_pivot_share * shrunk) return deflation;
  }
  return std::nullopt;
}

// From sums of deflated features to those of the features themselves.
void undo(const Context& context, const Deflation& deflation, const Sweep& sweep,
          FeatureSums& sums) {
  if (sweep.with_scatter) {
    deflation.undo(context, sums.totals);
    deflation.undo_on_square(context, sums.squares);
  }
  for (Index t = 0; t < length(sweep.terms); ++t) {
    Mat& values = sums.moments[t].values;
    sweep.terms[t]->shape() == Term::Shape::thin ? deflation.undo(context, values)
                                                 : deflation.undo_on_square(context, values);
  }
}

}  // namespace

FeatureSums::FeatureSums(Index width, const Sweep& sweep) {
  if (sweep.with_scatter) {
    totals.setZero(width);
    squares.setZero(width, width);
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

double sweep_bytes(Index width) { return 8 * real(block_rows(width)) * real(width + 17); }

void round_if_it_pays(const Context& context, FeatureMap& map, const Rows& rows) {
  if (!map.has_landmarks() || map.recombined() || rows.count() < least_rows ||
      real(rows.count()) * std::pow(real(map.width()), 2) < least_products ||
      reach_of(context, rows, map.kernel()) > farthest_reach) {
    return;
  }
  if (map.least_pivot_share() >= least_pivot_share) {
    map.round_landmarks(context);
  } else if (std::optional<Deflation> deflation = sufficient_deflation(context, map)) {
    map.round_deflated(std::move(*deflation));
  }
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
  if (const auto& deflation = map.deflation()) undo(context, *deflation, sweep, sums);
  return sums;
}

}  // namespace tcakit
