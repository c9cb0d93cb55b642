#include "predict/groups.h"

#include <algorithm>
#include <set>

namespace tcakit::prediction {
namespace {

// The clusters are found among at most so many examples, which hold at most so many values.
constexpr Index most_clustered = 50'000, most_clustered_values = 1 << 20;

std::int32_t nearest_centre(const Mat& centres, const Eigen::Ref<const RowVec>& point) {
  std::int32_t nearest = 0;
  (centres.rowwise() - point).rowwise().squaredNorm().minCoeff(&nearest);
  return nearest;
}

}  // namespace

std::int32_t Grouping::group_of(const Portion& portion, Index i) const {
  if (!is_reference(portion.is_target(i), portion.labels[i])) return -1;
  return centres.size() == 0 ? portion.labels[i] : nearest_centre(centres, portion.values.row(i));
}

void Grouping::cluster(const Context& context, const Population& population,
                       std::vector<Stratum> strata, const std::vector<Index>& sampled,
                       std::uint64_t seed) {
  const Shape& shape = population.shape();
  const auto is_other = [&](const Stratum& part) {
    return !is_reference(part.domain < shape.n_targets, part.label);
  };
  strata.erase(std::remove_if(strata.begin(), strata.end(), is_other), strata.end());
  Random random(seed);
  const Index places =
      std::max(std::min(most_clustered, most_clustered_values / shape.width), length(sampled));
  const Picked picked = population.ask(FindPicks{{}, draw_sample(strata, places, random)});

  // The order decides which points start k-means, and so which clusters a seed gives.
  const std::vector<Index> order = picked.order_with_first([&](const Picked::Example& example) {
    return std::binary_search(sampled.begin(), sampled.end(), example.number);
  });
  const Mat points = picked.values_in(order, shape.width);
  const Vec weights = represented_weights(strata, picked)(order);
  centres =
      cluster_targets(context, points, {weights.data(), weights.size()}, real(points.rows()), seed)
          .centres;
  // If k-means stopped early, a centre may be the nearest of no example.
  std::set<Index> used;
  for (Index i = 0; i < points.rows(); ++i) used.insert(nearest_centre(centres, points.row(i)));
  centres = centres(std::vector<Index>(used.begin(), used.end()), all).eval();
  count = centres.rows();
}

Mat WeighGroups::answer(const Context& context, const Portion& portion) const {
  Mat weights = Mat::Zero(portion.n_domains, grouping.count);
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    const Index group = grouping.group_of(portion, i);
    if (group >= 0) weights(portion.domains[i], group) += portion.weights(i);
  }
  return weights;
}

}  // namespace tcakit::prediction
