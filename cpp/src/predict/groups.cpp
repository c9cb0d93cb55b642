#include "predict/groups.h"

#include <algorithm>
#include <set>

#include "graph/kmeans.h"

namespace tcakit::prediction {
namespace {

// Real targets are clustered so that a group has rows enough for a mean.
constexpr Index rows_per_group = 15, fewest_groups = 3;

}  // namespace

std::int32_t Grouping::group_of(const Portion& portion, Index i) const {
  if (!is_reference(portion.is_target(i), portion.labels[i])) return -1;
  if (centres.size() == 0) return portion.labels[i];
  std::int32_t nearest = 0;
  (centres.rowwise() - portion.values.row(i)).rowwise().squaredNorm().minCoeff(&nearest);
  return nearest;
}

void Grouping::cluster(const Context& context, const Portion& sample, const Vec& stands_for,
                       Index references, std::uint64_t seed) {
  std::vector<Index> members;
  std::vector<double> weights;
  for (Index i = 0; i < sample.count(); ++i) {
    if (!is_reference(sample.is_target(i), sample.labels[i])) continue;
    members.push_back(i);
    weights.push_back(stands_for(i));
  }
  const Index wanted = std::clamp(references / rows_per_group, fewest_groups, most_groups);
  centres =
      kmeans(context, sample.values(members, all), std::min(wanted, length(members)), weights, seed)
          .centres;
  // If k-means stopped early, a centre may be the nearest of no example.
  std::set<Index> used;
  for (const Index i : members) used.insert(group_of(sample, i));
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
