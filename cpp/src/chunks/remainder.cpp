#include "chunks/remainder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/output.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernel/pivots.h"
#include "kernel/tile.h"
#include "linalg/cholesky.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

FeatureMap unwhitened_map(const Context& context, Job job) {
  job.whitens = false;
  return job.feature_map(context, {});
}

// L⁻¹ k(pivots, rows)
Mat pivot_features(const Context& context, const FeatureMap& map, const Rows& rows) {
  Mat values(rows.count(), map.width());
  kernel_block(context, map.kernel(), rows, *std::get<Anchors<double>>(map.landmarks()),
               output_of(values));
  Mat features = values.transpose();
  solve_lower(context, map.lower(), features);
  return features;
}

}  // namespace

Mat kernel_among(const Context& context, const Kernel& kernel, const Rows& rows) {
  Mat values(rows.count(), rows.count());
  kernel_block(context, kernel, rows,
               PackedRows<double>(context, rows, packing_for(rows, kernel.type)),
               output_of(values));
  return values;
}

void Surveyed::offer(const Context& context, const Rows& rows, const std::vector<Offer>& theirs) {
  const Index held = length(offers);
  std::vector<Offer> joined = std::exchange(offers, {});
  joined.insert(joined.end(), theirs.begin(), theirs.end());
  std::vector<Index> order = positions(length(joined));
  const auto end = order.begin() + std::min(places, length(order));
  std::partial_sort(order.begin(), end, order.end(),
                    [&](Index a, Index b) { return joined[a].priority > joined[b].priority; });
  const Fetched earlier = std::exchange(offered, {});
  for (auto i = order.begin(); i != end && joined[*i].priority > 0; ++i) {
    offers.push_back(joined[*i]);
    offered.append(context,
                   *i < held ? Rows(earlier.values).slice(*i, 1) : rows.slice(*i - held, 1));
  }
}

Mat Surveyed::sampled_remainder(const Context& context, const Job& job) const {
  const OwnedRows held(context, Rows(offered.values), job.landmarks.sparse);
  const Rows rows = held.rows();
  const Mat known = pivot_features(context, unwhitened_map(context, job), rows);
  // A row's chance to be offered is its part over the lowest priority that was.
  const double threshold = length(offers) < places ? 0 : offers.back().priority;
  const Vec roots = Vec::NullaryExpr(rows.count(), [&](Index i) {
    return std::sqrt(offers[i].weight * std::max(threshold / offers[i].part, 1.0));
  });
  return weighted_remainder(context, kernel_among(context, job.options.kernel, rows), known, roots);
}

Surveyed SurveyRemainder::answer(const Context& context, const Part& part) const {
  context.enter("prepare");
  const FeatureMap map = unwhitened_map(context, job);
  const Rows& rows = part.set.rows();
  Vec known(rows.count());
  parallel_blocks(context, rows.count(), 2 * tile_size, [&](Index first, Index size, int) {
    const Mat features = pivot_features(context.serial(), map, rows.slice(first, size));
    known.segment(first, size) = column_norms(features).cwiseAbs2().transpose();
  });

  const Vec whole = kernel_diagonal(map.kernel(), rows);
  Surveyed found;
  found.places = places;
  std::vector<Surveyed::Offer> offers;
  offers.reserve(rows.count());
  const std::uint64_t seed = Random(job.options.seed + job.pivots.size()).next();
  for (Index i = 0; i < rows.count(); ++i) {
    const double weight = weight_at(part.set.weights(), i);
    const double left = weight * std::abs(whole(i) - known(i));
    found.weight += weight;
    found.trace += weight * whole(i);
    found.remainder += left;
    // The row's number decides its luck, so the chunks' sizes do not.
    const double luck = (1 - Random(seed + part.first + i).symmetric()) / 2;
    offers.push_back({left / luck, left, weight});
  }
  found.offer(context, rows, offers);
  return found;
}

void SurveyRemainder::join(Surveyed& total, const Surveyed& later) {
  total.weight += later.weight;
  total.trace += later.trace;
  total.remainder += later.remainder;
  if (later.offers.empty()) return;
  total.offer(Context(Runtime{}), Rows(later.offered.values), later.offers);
}

}  // namespace tcakit
