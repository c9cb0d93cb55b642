#include "features/feature_sums.h"

#include <cmath>

#include "base/check.h"
#include "linalg/multiply.h"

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

}  // namespace tcakit
