#include "methods/shift.h"

#include "graph/neighbors.h"
#include "linalg/factor.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// The groups of a label, and how common each seems to be among rows that have no label.

// Real targets form at most so many groups.
constexpr Index most_groups = 20;

// Clusters of real targets that stand for so many rows, each with rows enough for a mean.
Clusters cluster_targets(const Context& context, const Mat& values, Span<double> weights,
                         double rows, std::uint64_t seed) {
  constexpr double rows_per_group = 15;
  constexpr double fewest_groups = 3;
  const auto count =
      static_cast<Index>(std::clamp(rows / rows_per_group, fewest_groups, real(most_groups)));
  return kmeans(context, values, std::min(count, values.rows()), weights, seed);
}

// `dots` has the dot products of some groups' means, and then of other means. For each of the
// others, gives a row with the shares of the mixture of the groups that is nearest to it.
Mat nearest_shares(const Context& context, const Mat& dots, Index groups) {
  Mat shares(dots.rows() - groups, groups);
  for (Index k = groups; k < dots.rows(); ++k) {
    // (m_a − m)·(m_b − m), for this mean m
    Mat from_mean = dots.topLeftCorner(groups, groups).array() + dots(k, k);
    from_mean.colwise() -= dots.col(k).head(groups);
    from_mean.rowwise() -= dots.row(k).head(groups);
    shares.row(k - groups) = nearest_mixture(context, from_mean).transpose();
  }
  return shares;
}

// Unasked, a change of shares must be this many standard errors larger than chance would make it.
constexpr double sure_change = 2;
// The shift that it explains, over the rest, must be this many times what shares can imitate.
constexpr double sure_odds = 6;
// If the classes span this much of the variance, the means cannot tell their shares from a shift.
constexpr double most_imitable = 0.99;

using Factor = std::shared_ptr<const ThinFactor>;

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
struct SourceGroups {
  std::vector<std::int32_t> codes;
  Mat sizes;  // a row for each domain, and a column for each group
};

// Real targets are put in clusters, which then stand for classes. Gives their number.
Index cluster(const Setting& setting, std::vector<std::int32_t>& codes) {
  std::vector<Index> members;
  std::vector<double> weights;
  for (Index i = 0; i < length(codes); ++i) {
    if (codes[i] < 0) continue;
    members.push_back(i);
    weights.push_back(weight_at(setting.set.weights(), i));
  }
  const double rows =
      std::max(std::accumulate(weights.begin(), weights.end(), 0.0), real(length(members)));
  // An output that a row lacks is taken to be at its mean.
  const Mat values = setting.set.labels().values(members, all).unaryExpr([](double value) {
    return std::isnan(value) ? 0 : value;
  });
  const Clusters clusters = cluster_targets(setting.context, values, weights, rows, 0);
  // Numbered by their first target, so that the shares read as a histogram of it.
  const std::vector<Index> order = descending_order(-clusters.centres.col(0));
  for (Index k = 0; k < length(members); ++k) {
    const auto place = std::find(order.begin(), order.end(), clusters.members[k]);
    codes[members[k]] = static_cast<std::int32_t>(place - order.begin());
  }
  return clusters.centres.rows();
}

SourceGroups source_groups(const Setting& setting) {
  TrainingSet& set = setting.set;
  const Labels& labels = set.labels();
  SourceGroups groups{labels.codes, {}};
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (set.domains().is_target(i)) groups.codes[i] = -1;
  }
  groups.sizes =
      Mat::Zero(set.domains().count, labels.real() ? cluster(setting, groups.codes) : labels.width);
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (groups.codes[i] < 0) continue;
    groups.sizes(set.domains().codes[i], groups.codes[i]) += weight_at(set.weights(), i);
  }
  return groups;
}

// The term with class shares, and those shares.
class UnexplainedShift {
 public:
  // Given the `plain` term, it judges, and has no term unless some domain's new shares are
  // believed.
  UnexplainedShift(const Setting& setting, Space& space, const Factor& plain)
      : set_(setting.set), groups_(source_groups(setting)), shares_(groups_.sizes) {
    // A source's shares are those of its labels. Any other domain's are given or estimated.
    std::vector<Index> unknown;
    for (Index d = 0; d < shares_.rows(); ++d) {
      if (shares_.row(d).sum() == 0) unknown.push_back(d);
    }
    const std::vector<double>& given = setting.options.class_shares;
    if (!given.empty()) {
      shares_(unknown, all).rowwise() = Eigen::Map<const RowVec>(given.data(), length(given));
    } else if (!estimate(setting.context, space, unknown, plain)) {
      return;
    }
    shares_.array().colwise() /= shares_.rowwise().sum().array().eval();

    Mat unexplained(shares_.rows(), width());
    unexplained << Mat::Identity(shares_.rows(), shares_.rows()), -shares_;
    term_ = of_means(product(setting.context, pair_contrasts(shares_.rows()), unexplained));
  }

  const ThinFactor* term() const { return term_.get(); }

  Mat target_shares() const {
    std::vector<Index> targets;
    for (Index d = 0; d < shares_.rows(); ++d) {
      if (set_.domains().roles[d] != 0) targets.push_back(d);
    }
    return shares_(targets, all);
  }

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
  // Gives whether the shares are to be used.
  bool estimate(const Context& context, Space& space, std::vector<Index> domains,
                const Factor& plain) {
    std::vector<Index> present;
    for (Index c = 0; c < shares_.cols(); ++c) {
      if (groups_.sizes.col(c).sum() > 0) present.push_back(c);
    }
    const Index classes = length(present);
    const Index unknown = length(domains);
    for (Index d = 0; plain && d < shares_.rows(); ++d) {
      if (shares_.row(d).sum() > 0) domains.push_back(d);
    }
    // Each mean is measured from the first unknown domain's, so that no large common part is left.
    Mat points = Mat::Zero(classes + length(domains), width());
    for (Index k = 0; k < classes; ++k) points(k, shares_.rows() + present[k]) = 1;
    for (Index k = 0; k < length(domains); ++k) points(classes + k, domains[k]) = 1;
    points.col(domains[0]).array() -= 1;
    const Factor means = of_means(std::move(points));
    const auto fit_shares = [&](const Factor& likely) {
      KernelProducts products = space.kernel_products(means, likely);
      require(products.dots.allFinite(), "the kernel overflows: scale X down");
      const Mat nearest = nearest_shares(
          context, products.dots.topLeftCorner(classes + unknown, classes + unknown), classes);
      for (Index k = 0; k < unknown; ++k) shares_.row(domains[k])(present) = nearest.row(k);
      return products;
    };
    // Shares seldom change, so a rough look comes first.
    if (plain && !keep_believed(context, fit_shares(plain), domains, present)) return false;
    const KernelProducts products = fit_shares(nullptr);
    return !plain || keep_believed(context, products, domains, present);
  }

  // Puts the sources' shares in place of each estimate that is not believed, and gives whether any
  // domain's shares have changed. The products are of the `present` classes and then the `domains`.
  bool keep_believed(const Context& context, const KernelProducts& products,
                     const std::vector<Index>& domains, const std::vector<Index>& present) {
    const Index classes = length(present);
    Vec sizes = Vec::Zero(shares_.rows());
    for (Index i = 0; i < set_.rows().count(); ++i) {
      sizes(set_.domains().codes[i]) += weight_at(set_.weights(), i);
    }
    const RowVec pooled = groups_.sizes.colwise().sum() / groups_.sizes.sum();
    const double imitable = variance_between(context, products, classes);
    bool any_changed = false;
    for (Index k = 0; k < length(domains); ++k) {
      auto shares = shares_.row(domains[k]);
      // From the sources' mean to the domain's, and to the mixture with the domain's shares.
      Vec shift = Vec::Unit(products.dots.rows(), classes + k);
      Vec explained = Vec::Zero(shift.size());
      shift.head(classes) = -pooled(present).transpose();
      explained.head(classes) = (shares / shares.sum() - pooled).eval()(present).transpose();
      const bool is_estimate = groups_.sizes.row(domains[k]).sum() == 0;
      const double noise =
          1 / groups_.sizes.sum() + 1 / (is_estimate ? sizes(domains[k]) : shares.sum());
      const bool changed = is_explained(products, shift, explained, imitable, noise, classes);
      if (!changed && is_estimate) shares = pooled;
      any_changed = any_changed || changed;
    }
    return any_changed;
  }

  // The part of the rows' variance that lies along the differences between the classes' means.
  static double variance_between(const Context& context, const KernelProducts& products,
                                 Index classes) {
    const Mat contrasts = pair_contrasts(classes);
    const auto between = [&](const Mat& square) -> Mat {
      return contrasts * square.topLeftCorner(classes, classes) * contrasts.transpose();
    };
    const auto [values, vectors] = largest_eigenpairs(context, between(products.dots), classes - 1);
    const Vec variances =
        (vectors.transpose() * between(products.covariances) * vectors).diagonal();
    return (values.array() > 1e-9 * values.maxCoeff())
               .select(variances.array() / values.array(), 0)
               .sum() /
           products.variance;
  }

  // Shares can imitate part of any shift: of one that follows the rows' own variation, the part
  // `imitable`. They must explain far more, and more than chance. A mean's variance is
  // `noise` times a row's. By chance alone, the shift along the best of the C − 1 directions
  // between the classes is about √(C − 1) standard errors, and more domains give chance more tries.
  bool is_explained(const KernelProducts& products, const Vec& shift, const Vec& explained,
                    double imitable, double noise, Index classes) const {
    const Vec rest = shift - explained;
    const double left = rest.dot(products.dots * rest) / shift.dot(products.dots * shift);
    const double error = std::sqrt(noise * explained.dot(products.covariances * explained));
    const double by_chance = std::sqrt(real(classes - 1) + 2 * std::log(real(shares_.rows() - 1)));
    return explained.norm() > 1e-9 && imitable > 0 && imitable < most_imitable &&
           (1 - left) * (1 - imitable) > sure_odds * left * imitable &&
           shift.dot(products.dots * explained) > (by_chance + sure_change) * error;
  }

  const TrainingSet& set_;
  SourceGroups groups_;
  Mat shares_;  // a row for each domain
  std::shared_ptr<const ThinFactor> term_;
};

}  // namespace

bool asks_for_shares(const Options& options) {
  return options.estimate_shares.value_or(false) || !options.class_shares.empty();
}

bool judges_shares(const Options& options, const Domains& domains, Index classes) {
  return !options.estimate_shares.has_value() && options.class_shares.empty() &&
         options.method != Method::mida && domains.has_both_roles() && classes > 1 &&
         classes + domains.count <= most_judged_means;
}

DomainShift::DomainShift(const Setting& setting) : setting_(setting) {
  TrainingSet& set = setting.set;
  const Domains& domains = set.domains();
  // The labels are not looked at unless two classes would do.
  const bool has_values = set.whole() && set.data().targets.rows > 0;
  judges_ = judges_shares(setting.options, domains, 2) && set.sources_vary() &&
            judges_shares(setting.options, domains, has_values ? most_groups : set.labels().width);
  if (!judges_ && !asks_for_shares(setting.options)) return;
  require(domains.has_both_roles(),
          "class_shares needs a source and a target: in sample_domain, make the target's number "
          "negative and the source's positive");
  const Labels& labels = set.labels();
  groups_ = labels.real() ? most_groups : labels.width;
  std::vector<bool> in_source(labels.width);
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (labels.codes[i] < 0 || domains.is_target(i) || weight_at(set.weights(), i) == 0) continue;
    in_source[labels.codes[i]] = true;
  }
  require(std::count(in_source.begin(), in_source.end(), true) > 0,
          "class_shares needs labelled rows in a source, but only targets have any");

  const std::vector<double>& given = setting.options.class_shares;
  if (given.empty()) return;
  require(!setting.options.estimate_shares.value_or(false),
          "give class_shares or set estimate_shares, not both");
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

Demand DomainShift::demand() const {
  const Index domains = setting_.set.domains().count;
  if (!may_use_shares()) return ThinFactor::demand(domains, domains - 1);
  // The means are combined twice, and their dot products and the shares are as large again.
  Demand demand = ThinFactor::demand(domains + groups_, domains + groups_);
  const Index rows = setting_.set.rows().count();
  demand.bytes = 3 * demand.bytes + (setting_.set.labels().real() ? 160 : 16) * real(rows) +
                 8 * real(std::min(rows, rows_for_covariances) * (domains + groups_));
  return demand;
}

std::shared_ptr<const ThinFactor> DomainShift::term(Space& space) {
  TrainingSet& set = setting_.set;
  const auto plain = [&] {
    return set.memo().get<ThinFactor>("means", {}, [&] { return difference_of_means(set); });
  };
  if (may_use_shares()) {
    const auto shift = space.memo().get<UnexplainedShift>(
        judges_ ? "judged shift" : "shift", setting_.options.class_shares, [&] {
          setting_.context.enter("shares");
          return std::make_shared<UnexplainedShift>(setting_, space, judges_ ? plain() : nullptr);
        });
    if (shift->term() != nullptr) {
      shares_ = shift->target_shares();
      return {shift, shift->term()};
    }
  }
  return plain();
}

}  // namespace tcakit
