// TCA with a difference of means in each cluster:
//   B = K H K,   A = K E Eᵀ K + μ n τ² I,
// where ‖Eᵀz‖² is the variance between the domains within the clusters, as a mean over several
// clusterings. n is the rows' weight and τ their variance in the kernel's feature space, so that μ
// has no unit.

#include "data/shared_clusters.h"
#include "linalg/symmetric_eigen.h"
#include "methods/formulation.h"

namespace tcakit {
namespace {

// E has a column for each cluster and each of its domains but one. This is enough for three
// domains. With more, it keeps so many combinations of those columns: the ones with the most
// variance.
constexpr Index most_differences = 2 * most_shared_clusters;

// A cell is a domain's rows in a cluster. Their numbers run through each cluster's cells in turn.
class ClusterCells {
 public:
  ClusterCells(const TrainingSet& set, const SharedClusters& clusters)
      : of_rows_(clusters.rows.size()) {
    std::map<std::tuple<Index, Index, Index>, std::vector<Index>> cells;
    double total = 0;
    for (Index k = 0; k < length(clusters.rows); ++k) {
      const Index row = clusters.rows[k];
      total += weight_at(set.weights(), row) * real(length(clusters.members));
      for (Index c = 0; c < length(clusters.members); ++c) {
        const Index cluster = clusters.members[c][k];
        if (cluster >= 0) cells[{c, cluster, set.domains().codes[row]}].push_back(k);
      }
    }
    scale_ = 1 / std::sqrt(total);
    sizes_ = Vec::Zero(length(cells));
    sums_ = Mat::Zero(length(cells), clusters.features.cols());
    Index cell = 0;
    std::pair<Index, Index> last{-1, -1};
    for (const auto& [key, members] : cells) {
      const std::pair cluster{std::get<0>(key), std::get<1>(key)};
      if (std::exchange(last, cluster) != cluster) clusters_.emplace_back();
      clusters_.back().push_back(cell);
      for (const Index k : members) {
        const double weight = weight_at(set.weights(), clusters.rows[k]);
        sizes_(cell) += weight;
        sums_.row(cell) += weight * clusters.features.row(k);
        of_rows_[k].push_back(cell);
      }
      ++cell;
    }
  }

  // E without the rows' weights, with a row for each clustered row.
  Mat factor(const Context& context) const {
    const Index count = sizes_.size() - length(clusters_);
    const Mat of_cells = scale_ * (count <= most_differences ? contrasts(count) : largest(context));
    Mat rows = Mat::Zero(length(of_rows_), of_cells.cols());
    for (Index k = 0; k < rows.rows(); ++k) {
      for (const Index cell : of_rows_[k]) rows.row(k) += of_cells.row(cell);
    }
    return rows;
  }

 private:
  // Helmert's: each cell's mean less that of the cluster's earlier cells. Their squares add up to
  // Σ size · (the cell's mean − the cluster's)².
  Mat contrasts(Index count) const {
    Mat found = Mat::Zero(sizes_.size(), count);
    Index column = 0;
    for (const std::vector<Index>& cells : clusters_) {
      for (Index k = 1; k < length(cells); ++k, ++column) {
        const double earlier = sizes_.segment(cells[0], k).sum(), own = sizes_(cells[k]);
        const double root = std::sqrt(earlier * own / (earlier + own));
        found.col(column).segment(cells[0], k).setConstant(-root / earlier);
        found(cells[k], column) = root / own;
      }
    }
    return found;
  }

  // The leading singular directions of the cells' √size · (mean − the cluster's mean).
  Mat largest(const Context& context) const {
    Mat deviations = sizes_.cwiseInverse().asDiagonal() * sums_;
    for (const std::vector<Index>& cells : clusters_) {
      deviations(cells, all).rowwise() -= sums_(cells, all).colwise().sum() / sizes_(cells).sum();
    }
    const Mat scatter =
        symmetric_product(context, Mat(sizes_.asDiagonal() * deviations).transpose(), deviations);
    const EigenPairs pairs =
        largest_eigenpairs(context, scatter, std::min(most_differences, scatter.rows()));
    Mat axes = pairs.vectors;
    const double floor = 1e-12 * pairs.values(0) + std::numeric_limits<double>::min();
    scale_columns(axes, pairs.values.cwiseMax(floor).cwiseSqrt().cwiseInverse().transpose());
    return product(context, deviations, axes);
  }

  std::vector<std::vector<Index>> of_rows_, clusters_;
  Vec sizes_;
  Mat sums_;  // of the features
  double scale_;
};

// What settings with the same kernel and seed share.
struct Findings {
  RowClusters clusters;
  std::shared_ptr<const ThinFactor> differences;  // null for one domain
  double variance = 0, count = 0;
};

class LocalTca : public Formulation {
 public:
  explicit LocalTca(const Setting& setting) : setting_(setting), set_(setting.set) {
    const Options& options = setting.options;
    require(!options.estimate_shares.value_or(false) && options.class_shares.empty(),
            "LocalTCA takes no class_shares; its clusters allow for them");
  }

  Demand demand() const override {
    if (!adapts()) return ThinFactor::demand(1);
    const Index rows = most_clustered_rows(set_);
    const Index width =
        std::min({most_differences, most_shared_clusters * (set_.domains().count - 1), 2 * rows});
    Demand demand = ThinFactor::demand(width + 1);
    demand.bytes += shared_cluster_bytes(set_) + 8 * real(rows * width + set_.rows().count());
    demand.roomy = true;
    return demand;
  }

  bool adapts() const override { return set_.domains().count > 1; }

  Objective objective(Space& space) override {
    findings_ = space.memo().get<Findings>("clusters", {}, [&] { return find(space); });
    const double mu = setting_.options.mu.value_or(1.5e-7), variance = findings_->variance;
    // Primal weights act on the columns themselves, which takes the root of that ridge.
    const double ridge =
        is_primal() ? std::sqrt(mu) * variance : mu * findings_->count * variance * variance;
    require(ridge > 0 && std::isfinite(ridge), "the rows' variance under this kernel is ", variance,
            ", which is out of range; check gamma and the scale of X");
    Objective objective;
    objective.maximise(1, scatter_term(set_.weights())).minimise(ridge, ridge_term());
    return adapts() ? objective.minimise(1, findings_->differences) : objective;
  }

  // For ‖w‖ = 1 a component's variance is the square of kernel PCA's, and the first few would
  // decide every distance.
  RowVec unit_factors(const Vec& energies) const override {
    return is_primal() ? RowVec() : RowVec(energies.array().pow(-0.25));
  }

  RowClusters clusters() const override { return findings_->clusters; }

 private:
  bool is_primal() const { return setting_.options.kernel.type == KernelType::primal; }

  std::shared_ptr<Findings> find(Space& space) const {
    auto found = std::make_shared<Findings>();
    if (adapts()) {
      const SharedClusters clusters =
          find_shared_clusters(setting_.context, set_, setting_.options);
      std::vector<Index> places(set_.rows().count(), -1);
      for (Index k = 0; k < length(clusters.rows); ++k) places[clusters.rows[k]] = k;
      for (Index row = 0; row < length(places); ++row) {
        if (places[row] < 0) continue;
        found->clusters.rows.push_back(set_.rows().place(row));
        for (const auto& members : clusters.members) {
          found->clusters.labels.push_back(members[places[row]]);
        }
      }
      found->differences =
          term_of(ClusterCells(set_, clusters).factor(setting_.context), std::move(places));
    }
    setting_.context.enter("solve");
    // Only the variance is wanted, so any one column will do as the factor.
    const KernelProducts products = space.kernel_products(
        term_of(Mat::Zero(0, 1), std::vector<Index>(set_.rows().count(), -1)), found->differences);
    found->variance = std::abs(products.variance);
    found->count = products.count;
    return found;
  }

  // `places` has each row's place in the factor, or −1 if its entries are 0.
  std::shared_ptr<const ThinFactor> term_of(Mat factor, std::vector<Index> places) const {
    const Index width = factor.cols();
    auto entries = [factor = std::move(factor), places = std::move(places)](
                       Index row, std::vector<Entry>& out) {
      for (Index j = 0; places[row] >= 0 && j < factor.cols(); ++j) {
        if (factor(places[row], j) != 0) out.push_back({j, factor(places[row], j)});
      }
    };
    return std::make_shared<ThinFactor>(ThinFactor::Definition{set_.rows().count(), set_.weights(),
                                                               width, std::move(entries), true});
  }

  Setting setting_;
  const TrainingSet& set_;
  std::shared_ptr<const Findings> findings_;
};

}  // namespace

std::unique_ptr<Formulation> formulate_local_tca(const Setting& setting) {
  return std::make_unique<LocalTca>(setting);
}

}  // namespace tcakit
