
#include "base/random.h"
#include "graph/neighbors.h"

namespace tcakit {
namespace {

// Each centre is drawn with odds in proportion to the squared distance from the earlier ones.
Mat spread_centres(const Context& context, const Mat& points, Index count, const Vec& weights,
                   std::uint64_t seed) {
  Random random(seed);
  std::vector<Index> chosen;
  Vec distances = Vec::Constant(points.rows(), HUGE_VAL);
  for (Vec odds = weights; length(chosen) < count && odds.sum() > 0;) {
    context.poll();
    double ticket = odds.sum() * (random.symmetric() + 1) / 2;
    Index drawn = 0;
    for (Index i = 0; i < odds.size() && ticket >= 0; ++i) {
      if (odds(i) > 0) drawn = i;
      ticket -= odds(i);
    }
    chosen.push_back(drawn);
    distances = distances.cwiseMin((points.rowwise() - points.row(drawn)).rowwise().squaredNorm());
    odds = weights.cwiseProduct(distances);
  }
  return points(chosen, all);
}

// The weighted means of the clusters that have members, which are numbered again from 0.
Mat cluster_means(const Mat& points, const Vec& weights, Index count, std::vector<Index>& members) {
  Mat sums = Mat::Zero(count, points.cols());
  Vec sizes = Vec::Zero(count);
  for (Index i = 0; i < points.rows(); ++i) {
    sums.row(members[i]) += weights(i) * points.row(i);
    sizes(members[i]) += weights(i);
  }
  std::vector<Index> filled;
  std::vector<Index> numbers(count);
  for (Index c = 0; c < count; ++c) {
    numbers[c] = length(filled);
    if (sizes(c) > 0) filled.push_back(c);
  }
  for (Index& member : members) member = numbers[member];
  return sizes(filled).cwiseInverse().asDiagonal() * sums(filled, all);
}

}  // namespace

Clusters kmeans(const Context& context, const Mat& points, Index count, Span<double> weights,
                std::uint64_t seed, int most_rounds) {
  Vec masses(points.rows());
  for (Index i = 0; i < masses.size(); ++i) masses(i) = weight_at(weights, i);
  Clusters clusters{spread_centres(context, points, count, masses, seed), {}};
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Index> members =
        neighbors_among(context, Rows(view_of(points)), Rows(view_of(clusters.centres)), 1).indices;
    if (members == clusters.members) break;
    clusters.centres = cluster_means(points, masses, clusters.centres.rows(), members);
    clusters.members = std::move(members);
  }
  return clusters;
}

}  // namespace tcakit
