#include "methods/shift.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "graph/kmeans.h"
#include "linalg/multiply.h"
#include "linalg/simplex.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Real targets are cut into clusters of about 15 labelled rows, but into 3 to 20 of them.
constexpr double rows_per_cluster = 15;
constexpr Index fewest_clusters = 3;
constexpr Index most_clusters = 20;

// C, such that CᵀC is the mean of (uₐ − u_b)(uₐ − u_b)ᵀ over all pairs of unit vectors. That mean
// is 2/(D − 1) · (I − 11ᵀ/D), and Helmert's rows factor the centring matrix.
Mat pair_contrasts(Index count) {
  Mat contrasts = Mat::Zero(count - 1, count);
  for (Index k = 1; k < count; ++k) {
    const double scale = std::sqrt(2 / real((count - 1) * k * (k + 1)));
    contrasts.row(k - 1).head(k).setConstant(scale);
    contrasts(k - 1, k) = -scale * real(k);
  }
  return contrasts;
}

std::shared_ptr<const ThinFactor> difference_of_means(const TrainingSet& set) {
  const Domains& domains = set.domains();
  const auto entries = [&domains](Index row, std::vector<Entry>& out) {
    out.push_back({domains.codes[row], 1});
  };
  const auto mix = [](const Vec& sizes) -> Mat {
    require(sizes.minCoeff() > 0, "each domain needs at least one row of positive weight");
    return pair_contrasts(sizes.size()) * sizes.cwiseInverse().asDiagonal();
  };
  return std::make_shared<ThinFactor>(ThinFactor::Definition{
      set.rows().count(), set.weights(), domains.count, entries, false, mix, domains.count - 1});
}

// The group of each labelled source row, and −1 on the others.
struct Groups {
  std::vector<std::int32_t> codes;
  Mat sizes;  // a row for each domain, and a column for each group
};

Groups source_groups(const Setting& setting) {
  TrainingSet& set = setting.set;
  const Labels& labels = set.labels();
  Groups groups{labels.codes, {}};
  std::vector<Index> members;
  std::vector<double> weights;
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (set.domains().is_target(i)) groups.codes[i] = -1;
    if (groups.codes[i] < 0) continue;
    members.push_back(i);
    weights.push_back(weight_at(set.weights(), i));
  }
  Index count = labels.width;
  if (labels.real()) {
    const double rows =
        std::max(std::accumulate(weights.begin(), weights.end(), 0.0), real(length(members)));
    count = static_cast<Index>(
        std::clamp(rows / rows_per_cluster, real(fewest_clusters), real(most_clusters)));
    const Clusters clusters = kmeans(setting.context, labels.values(members, all), count, weights);
    count = clusters.centres.rows();
    // Numbered by their first target, so that the shares read as a histogram of it.
    const std::vector<Index> order = descending_order(-clusters.centres.col(0));
    for (Index k = 0; k < length(members); ++k) {
      const auto place = std::find(order.begin(), order.end(), clusters.members[k]);
      groups.codes[members[k]] = static_cast<std::int32_t>(place - order.begin());
    }
  }
  groups.sizes = Mat::Zero(set.domains().count, count);
  for (Index k = 0; k < length(members); ++k) {
    groups.sizes(set.domains().codes[members[k]], groups.codes[members[k]]) += weights[k];
  }
  return groups;
}

// The term with class shares, and those shares.
class UnexplainedShift {
 public:
  UnexplainedShift(const Setting& setting, Space& space)
      : set_(setting.set), groups_(source_groups(setting)), shares_(groups_.sizes) {
    // A source's shares are those of its labels. Any other domain's are given or estimated.
    std::vector<Index> unknown;
    for (Index d = 0; d < shares_.rows(); ++d) {
      if (shares_.row(d).sum() == 0) unknown.push_back(d);
    }
    const std::vector<double>& given = setting.options.class_shares;
    if (given.empty()) {
      estimate(setting.context, space, unknown);
    } else {
      shares_(unknown, all).rowwise() = Eigen::Map<const RowVec>(given.data(), length(given));
    }
    shares_.array().colwise() /= shares_.rowwise().sum().array().eval();

    Mat unexplained(shares_.rows(), width());
    unexplained << Mat::Identity(shares_.rows(), shares_.rows()), -shares_;
    term_ = of_means(product(setting.context, pair_contrasts(shares_.rows()), unexplained));
  }

  const ThinFactor& term() const { return *term_; }
  Mat target_shares() const { return shares_.topRows(set_.domains().targets); }

 private:
  Index width() const { return shares_.rows() + shares_.cols(); }

  // The combinations of means that the rows give: first the domains' means, then the groups'. The
  // mean of a source with labels is that of its labelled rows.
  std::shared_ptr<const ThinFactor> of_means(Mat combinations) const {
    const Index rank = combinations.rows();
    const auto entries = [this, labelled = Vec(groups_.sizes.rowwise().sum())](
                             Index row, std::vector<Entry>& out) {
      const Index domain = set_.domains().codes[row];
      const Index group = groups_.codes[row];
      if (group >= 0 || labelled(domain) == 0) out.push_back({domain, 1});
      if (group >= 0) out.push_back({shares_.rows() + group, 1});
    };
    const auto mix = [combinations = std::move(combinations)](const Vec& sizes) -> Mat {
      return combinations * Vec((sizes.array() > 0).select(sizes.cwiseInverse(), 0)).asDiagonal();
    };
    return std::make_shared<ThinFactor>(ThinFactor::Definition{set_.rows().count(), set_.weights(),
                                                               width(), entries, false, mix, rank});
  }

  // For each unknown domain, the π on the simplex that minimises ‖Σ π_c m_c − m‖ for its mean m.
  void estimate(const Context& context, Space& space, const std::vector<Index>& unknown) {
    std::vector<Index> present;
    for (Index c = 0; c < shares_.cols(); ++c) {
      if (groups_.sizes.col(c).sum() > 0) present.push_back(c);
    }
    // Each mean is measured from the first unknown domain's, so that no large common part is left.
    const Index classes = length(present);
    Mat points = Mat::Zero(classes + length(unknown), width());
    for (Index k = 0; k < classes; ++k) points(k, shares_.rows() + present[k]) = 1;
    for (Index k = 0; k < length(unknown); ++k) points(classes + k, unknown[k]) = 1;
    points.col(unknown[0]).array() -= 1;
    const Mat products = space.kernel_products(of_means(std::move(points)));
    require(products.allFinite(), "the kernel overflows: scale X down");
    for (Index k = 0; k < length(unknown); ++k) {
      const Vec with_mean = products.col(classes + k).head(classes);
      Mat from_mean =
          products.topLeftCorner(classes, classes).array() + products(classes + k, classes + k);
      from_mean.colwise() -= with_mean;
      from_mean.rowwise() -= with_mean.transpose();
      shares_.row(unknown[k])(present) = nearest_mixture(context, from_mean).transpose();
    }
  }

  const TrainingSet& set_;
  Groups groups_;
  Mat shares_;  // a row for each domain
  std::shared_ptr<const ThinFactor> term_;
};

}  // namespace

DomainShift::DomainShift(const Setting& setting) : setting_(setting) {
  if (!uses_shares()) return;
  TrainingSet& set = setting.set;
  const Domains& domains = set.domains();
  require(domains.targets > 0 && domains.targets < domains.count,
          "class_shares needs a source and a target: in sample_domain, make the target's number "
          "negative and the source's positive");
  const Labels& labels = set.labels();
  groups_ = labels.real() ? most_clusters : labels.width;
  std::vector<bool> in_source(labels.width);
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (labels.codes[i] < 0 || domains.is_target(i) || weight_at(set.weights(), i) == 0) continue;
    in_source[labels.codes[i]] = true;
  }
  require(std::count(in_source.begin(), in_source.end(), true) > 0,
          "class_shares needs labelled rows in a source, but only targets have any");

  const std::vector<double>& given = setting.options.class_shares;
  if (given.empty()) return;
  require(!setting.options.estimate_shares, "give class_shares or set estimate_shares, not both");
  require(!labels.real(), "real targets have no classes to give shares for; have them estimated");
  require(length(given) == labels.width, "class_shares has ", given.size(), " entries, but y has ",
          labels.width, " classes");
  const double total = std::accumulate(given.begin(), given.end(), 0.0);
  // Wide enough for shares that were computed in single precision.
  require(std::abs(total - 1) <= 1e-6, "class_shares must sum to 1, but they sum to ", total);
  for (Index c = 0; c < labels.width; ++c) {
    const auto& names = set.data().class_names.names;
    require(given[c] == 0 || in_source[c], "class_shares gives ", given[c], " to class ",
            names.empty() ? text("number ", c) : names[c], ", which no labelled source row has");
  }
}

bool DomainShift::uses_shares() const {
  return setting_.options.estimate_shares || !setting_.options.class_shares.empty();
}

Demand DomainShift::demand() const {
  const Index domains = setting_.set.domains().count;
  if (!uses_shares()) return ThinFactor::demand(domains, domains - 1);
  // The means are combined twice, and their dot products and the shares are as large again.
  Demand demand = ThinFactor::demand(domains + groups_, domains + groups_);
  demand.bytes = 3 * demand.bytes +
                 (setting_.set.labels().real() ? 160 : 40) * real(setting_.set.rows().count());
  return demand;
}

std::shared_ptr<const ThinFactor> DomainShift::term(Space& space) {
  TrainingSet& set = setting_.set;
  if (!uses_shares()) {
    return set.memo().get<ThinFactor>("means", {}, [&] { return difference_of_means(set); });
  }
  const auto shift =
      space.memo().get<UnexplainedShift>("shift", setting_.options.class_shares, [&] {
        setting_.context.enter("shares");
        return std::make_shared<UnexplainedShift>(setting_, space);
      });
  shares_ = shift->target_shares();
  return {shift, &shift->term()};
}

}  // namespace tcakit
