#include "data/shared_clusters.h"

#include "base/input.h"
#include "base/parallel.h"
#include "base/random.h"
#include "graph/neighbors.h"
#include "kernel/gamma.h"
#include "kernel/mapping.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// The sample has at most so many rows of each domain. It has about 10,000 in all, or up to 30,000
// if that leaves a domain too few.
constexpr Index rows_per_domain = 2500, few_per_domain = 300;
constexpr Index usual_sample = 10'000, largest_sample = 30'000;
// The kernel is taken with so many of them, and gives at most so many principal components. Rows
// are clustered on the leading ones.
constexpr Index kernel_landmarks = 320, most_components = 200, clustered_components = 40;
// Up to this many rows, their order does not matter.
constexpr Index most_ordered_rows = 5000;

// The clusters of each round, coarse ones first, and those of the final clusterings. A round
// averages the moves of three clusterings, as a single one is much a matter of chance.
constexpr std::array<Index, 8> clusters_in_round{6, 12, 16, 24, 24, 24, 24, 24};
constexpr std::array<Index, 3> final_clusters{16, 24, 32};
constexpr Index clusterings_in_round = 3;
static_assert(final_clusters[0] + final_clusters[1] + final_clusters[2] < most_shared_clusters);
// A typical domain has at least so many rows for each cluster.
constexpr double rows_per_cluster = 10;
// The centres come from a few steps of k-means on at most so many rows.
constexpr Index rows_for_centres = 2000;
constexpr int kmeans_steps = 4;
// A row's part in a cluster falls by e with each such rise in its squared distance.
constexpr double softness = 0.2;
// A domain shares a cluster if it has this many rows there, and at least this part of the share
// that another domain has there.
constexpr double fewest_rows = 2.5, least_evenness = 0.35;

Index rows_from_each(Index domains) {
  return std::min(std::clamp(usual_sample / domains, few_per_domain, rows_per_domain),
                  largest_sample / domains);
}

// Up to `count` places at equal steps of the running total, so that a weight counts as copies.
std::vector<Index> spaced_by_weight(const Vec& weights, Index count) {
  std::vector<Index> places;
  const double step = weights.sum() / real(count);
  // An irrational start keeps the steps off the whole numbers, where rounding would decide.
  const double first = step / std::sqrt(2.0);
  double total = 0;
  for (Index i = 0; i < weights.size(); ++i) {
    total += weights(i);
    while (first + real(length(places)) * step < total) places.push_back(i);
  }
  return places;
}

// The distinct places of such a list, and how often it has each.
std::pair<std::vector<Index>, std::vector<double>> counted(const std::vector<Index>& places) {
  std::pair<std::vector<Index>, std::vector<double>> found;
  for (const Index place : places) {
    if (found.first.empty() || found.first.back() != place) {
      found.first.push_back(place);
      found.second.push_back(0);
    }
    found.second.back() += 1;
  }
  return found;
}

// Some rows of a set, and the kernel by which they are clustered.
class Sampled {
 public:
  Sampled(const Context& context, const TrainingSet& set, const Options& options)
      : context_(context), set_(set), kernel_(options.kernel) {
    rows = rows_at(set.domains(), choose_cluster_sample(domain_sizes(set.domains()), options.seed));
    read_weights();
    // A kernel of dot products sees directions and not distances, which clusters are made of.
    unit_length_ = kernel_.type == KernelType::cosine;
    if (is_dot_kernel(kernel_.type) || kernel_.type == KernelType::poly) kernel_ = {};
    const Rows own = values(rows);
    if (is_distance_kernel(kernel_.type) && !first_distinct_row(context, own)) kernel_.gamma = 1;
    kernel_ = with_gamma(context, own, kernel_,
                         set.weights().empty() ? Span<double>() : Span(&weights(0), length(rows)));
    put_in_order();
  }

  // The leading principal components in the kernel's feature space, by Nyström's method.
  Mat components() const {
    std::vector<Index> landmarks;
    for (const Index k : counted(spaced_by_weight(weights, kernel_landmarks)).first) {
      landmarks.push_back(rows[k]);
    }
    const Index count = length(landmarks);
    Mat square = kernel_times(landmarks, landmarks, Mat::Identity(count, count));
    const Mat axes = kernel_pca_axes(context_, square, most_components, 1e-9);
    if (axes.cols() == 0) return Mat::Zero(length(rows), 1);
    Mat features = kernel_times(rows, landmarks, axes);
    features.rowwise() -= RowVec(product(context_, weights.transpose(), features) / weights.sum());
    const Mat scatter =
        symmetric_product(context_, Mat(weights.asDiagonal() * features).transpose(), features);
    return product(context_, features, largest_eigenpairs(context_, scatter, axes.cols()).vectors);
  }

  std::vector<Index> rows;
  Vec weights;

 private:
  Rows values(const std::vector<Index>& places) const {
    return set_.rows().select(places).unit_length(unit_length_);
  }

  void read_weights() {
    weights.resize(length(rows));
    for (Index k = 0; k < length(rows); ++k) weights(k) = weight_at(set_.weights(), rows[k]);
  }

  // k(of, with) · factor
  Mat kernel_times(const std::vector<Index>& of, const std::vector<Index>& with,
                   const Mat& factor) const {
    Mapping mapping{kernel_, set_.rows().cols(), {}, to_matrix(factor)};
    const Rows anchors = values(with);
    if (kernel_.type == KernelType::function) {
      mapping.anchors = std::make_shared<const OwnedRows>(context_, anchors, anchors.sparse());
    } else if (kernel_.type != KernelType::precomputed) {
      mapping.anchors = std::make_shared<const PackedRows<double>>(
          context_, anchors, packing_for(anchors, kernel_.type));
    } else {
      std::vector<Index> order = positions(length(with));
      std::sort(order.begin(), order.end(), [&](Index a, Index b) { return with[a] < with[b]; });
      for (const Index k : order) mapping.columns.push_back(anchors.place(k));
      mapping.weights = to_matrix(factor(order, all));
    }
    return mapping.apply(context_, values(of));
  }

  // By domain, and then by the mean kernel with all rows, which no order or unit of theirs changes.
  void put_in_order() {
    const std::vector<Index> places = spread_sample(
        length(rows), length(rows) <= most_ordered_rows ? length(rows) : kernel_landmarks, 0);
    std::vector<Index> others;
    others.reserve(places.size());
    for (const Index k : places) others.push_back(rows[k]);
    const Mat sums = kernel_times(rows, others, weights(places));
    std::vector<std::tuple<Index, double, Index>> keys;
    keys.reserve(rows.size());
    for (Index k = 0; k < length(rows); ++k) {
      keys.emplace_back(set_.domains().codes[rows[k]], sums(k, 0), rows[k]);
    }
    std::sort(keys.begin(), keys.end());
    for (Index k = 0; k < length(rows); ++k) rows[k] = std::get<2>(keys[k]);
    read_weights();
  }

  const Context& context_;
  const TrainingSet& set_;
  Kernel kernel_;
  bool unit_length_ = false;
};

// The sample's rows as points, which each round moves towards the other domains' rows.
class Alignment {
 public:
  Alignment(const Context& context, Mat points, const Vec& weights, std::vector<Index> starts,
            std::uint64_t seed)
      : context_(context),
        points_(std::move(points)),
        // Weights that are under 1 on average are no counts of copies.
        weights_(weights / std::min(weights.mean(), 1.0)),
        starts_(std::move(starts)),
        totals_(domains()),
        for_centres_(counted(spaced_by_weight(weights_, rows_for_centres))),
        random_(seed) {
    for (Index d = 0; d < domains(); ++d) {
      totals_(d) = of(weights_, d).sum();
      of(points_, d).rowwise() -= RowVec(of(weights_, d).transpose() * of(points_, d) / totals_(d));
    }
    std::vector<double> sizes(totals_.begin(), totals_.end());
    std::sort(sizes.begin(), sizes.end());
    most_clusters_ = std::max(sizes[(sizes.size() - 1) / 2] / rows_per_cluster, 1.0);
  }

  // Each domain's mean in a cluster moves to the cluster's mean, as far as the domains share it.
  void round(Index clusters) {
    const Mat parts = soft_parts(clusters);
    const Index count = parts.cols();
    Mat sizes(domains(), count), means = Mat::Zero(count, points_.cols());
    std::vector<Mat> sums(domains());
    for (Index d = 0; d < domains(); ++d) {
      const Mat weighted = of(weights_, d).asDiagonal() * of(parts, d);
      sizes.row(d) = weighted.colwise().sum();
      sizes.row(d).array() *= (sizes.row(d).array() > fewest_rows).cast<double>();
      sums[d] = product(context_, weighted.transpose(), of(points_, d));
      means += sizes.row(d).cwiseSign().asDiagonal() * sums[d];
    }
    means = sizes.colwise().sum().cwiseMax(1).cwiseInverse().asDiagonal() * means;
    const Mat shares = totals_.cwiseInverse().asDiagonal() * sizes;
    const Mat rivals = rival_shares(shares);
    for (Index d = 0; d < domains(); ++d) {
      Mat moves = Mat::Zero(count, points_.cols());
      for (Index c = 0; c < count; ++c) {
        if (sizes(d, c) == 0) continue;
        const double own = shares(d, c), other = rivals(d, c);
        moves.row(c) = 4 * own * other / std::pow(own + other, 2) *
                       (means.row(c) - sums[d].row(c) / sizes(d, c));
      }
      add_product(context_, of(parts, d), moves, of(points_, d), 1 / real(clusterings_in_round));
    }
  }

  // Each row's cluster, or −1 where its domain has no other to be compared with there.
  std::vector<Index> shared_members(Index clusters) {
    const Mat directions = this->directions();
    const Mat centres = centres_of(directions, clusters);
    std::vector<Index> members =
        neighbors_among(context_, Rows(view_of(directions)), Rows(view_of(centres)), 1).indices;
    Mat sizes = Mat::Zero(domains(), centres.rows());
    for_rows([&](Index d, Index i) { sizes(d, members[i]) += weights_(i); });
    Mat shares =
        totals_.cwiseInverse().asDiagonal() * Mat((sizes.array() > fewest_rows).select(sizes, 0));
    // A domain that has a cluster nearly to itself keeps it. The others may still share it.
    shares =
        (least_evenness * shares.array() > rival_shares(shares).array()).select(0, shares).eval();
    const RowVec second = rival_shares(shares).colwise().minCoeff();
    for_rows([&](Index d, Index i) {
      const double needed = least_evenness * second(members[i]);
      if (needed == 0 || shares(d, members[i]) < needed) members[i] = -1;
    });
    return members;
  }

 private:
  Index domains() const { return length(starts_) - 1; }

  template <class Values>
  Eigen::Ref<std::conditional_t<std::is_const_v<Values>, const std::decay_t<Values>, Values>> of(
      Values& values, Index domain) const {
    return values.middleRows(starts_[domain], starts_[domain + 1] - starts_[domain]);
  }

  template <class Visit>
  void for_rows(const Visit& visit) const {
    for (Index d = 0; d < domains(); ++d) {
      for (Index i = starts_[d]; i < starts_[d + 1]; ++i) visit(d, i);
    }
  }

  // For each domain and cluster, the largest share that another domain has there.
  static Mat rival_shares(const Mat& shares) {
    Mat rivals(shares.rows(), shares.cols());
    for (Index c = 0; c < shares.cols(); ++c) {
      Vec column = shares.col(c);
      Index first = 0;
      rivals.col(c).setConstant(column.maxCoeff(&first));
      column(first) = 0;
      rivals(first, c) = column.maxCoeff();
    }
    return rivals;
  }

  Mat directions() const {
    return points_.rowwise().norm().cwiseMax(1e-150).cwiseInverse().asDiagonal() * points_;
  }

  Mat centres_of(const Mat& directions, Index clusters) {
    const auto count = static_cast<Index>(std::min(real(clusters), most_clusters_));
    return kmeans(context_, directions(for_centres_.first, all), count, for_centres_.second,
                  random_.next(), kmeans_steps)
        .centres;
  }

  // The clusterings of a round, side by side. A row's parts in each sum to 1.
  Mat soft_parts(Index clusters) {
    const Mat directions = this->directions();
    Mat centres(0, directions.cols());
    std::vector<Index> widths;
    for (Index k = 0; k < clusterings_in_round; ++k) {
      const Mat own = centres_of(directions, clusters);
      append_rows(centres, own);
      widths.push_back(own.rows());
    }
    Mat parts = product(context_, directions, centres.transpose());
    const RowVec squares = centres.rowwise().squaredNorm();
    parallel_blocks(context_, parts.rows(), 256, [&](Index first, Index size, int) {
      auto block = parts.middleRows(first, size);
      block = (((2 * block).rowwise() - squares) / softness).array().exp();
      Index left = 0;
      for (const Index width : widths) {
        auto own = block.middleCols(left, width);
        own = Vec(own.rowwise().sum().cwiseInverse()).asDiagonal() * own;
        left += width;
      }
    });
    return parts;
  }

  const Context& context_;
  Mat points_;
  Vec weights_;
  std::vector<Index> starts_;  // of each domain's rows, and their end
  Vec totals_;
  std::pair<std::vector<Index>, std::vector<double>> for_centres_;
  Random random_;
  double most_clusters_ = 1;
};

}  // namespace

std::vector<DomainRow> choose_cluster_sample(Span<Index> domain_sizes, std::uint64_t seed) {
  Random random(seed);
  std::vector<DomainRow> chosen;
  for (Index d = 0; d < domain_sizes.size; ++d) {
    const Index count = rows_from_each(domain_sizes.size);
    for (const Index position : spread_sample(domain_sizes[d], count, random.next())) {
      chosen.push_back({d, position});
    }
  }
  return chosen;
}

SharedClusters find_shared_clusters(const Context& context, const TrainingSet& set,
                                    const Options& options) {
  context.enter("clusters");
  const Sampled sample(context, set, options);
  SharedClusters found{sample.rows, {}, sample.components()};
  const Domains& domains = set.domains();
  std::vector<Index> starts(domains.count + 1);
  for (const Index row : found.rows) ++starts[domains.codes[row] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Alignment alignment(
      context, found.features.leftCols(std::min(clustered_components, found.features.cols())),
      sample.weights, starts, options.seed);
  for (Index r = 0; r < length(clusters_in_round); ++r) {
    context.advance(real(r) / real(length(clusters_in_round)));
    alignment.round(clusters_in_round.at(r));
  }
  std::vector<bool> takes_part(domains.count);
  for (const Index clusters : final_clusters) {
    const std::vector<Index>& members =
        found.members.emplace_back(alignment.shared_members(clusters));
    for (Index k = 0; k < length(members); ++k) {
      if (members[k] >= 0) takes_part[domains.codes[found.rows[k]]] = true;
    }
  }
  // A domain that shares no cluster is compared as a whole, as in TCA.
  if (std::count(takes_part.begin(), takes_part.end(), false) > 0) {
    found.members.emplace_back(found.rows.size(), 0);
  }
  return found;
}

Index most_clustered_rows(const TrainingSet& set) {
  return std::min(set.rows().count(), set.domains().count * rows_from_each(set.domains().count));
}

// The features are held twice while they are made. Ordering the rows takes their kernel with each
// other, for which they are packed.
double shared_cluster_bytes(const TrainingSet& set) {
  const Index rows = most_clustered_rows(set), width = std::min(rows, most_components);
  const double packed = OwnedRows::bytes(set.rows()) / real(std::max<Index>(set.rows().count(), 1));
  return 8 * real(rows * (2 * width + 3 * most_shared_clusters)) +
         8 * 6 * std::pow(real(std::min(rows, kernel_landmarks)), 2) +
         packed * real(std::min(rows, most_ordered_rows));
}

}  // namespace tcakit
