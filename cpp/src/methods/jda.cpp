// Joint Distribution Adaptation (Long et al., ICCV 2013):
//   B = K H K,   A = K M K / ‖M‖ + μI,   M = C·L + Σ e_c e_cᵀ,
// where e_c compares class c in the sources with class c in the targets. Unlabelled rows get
// pseudo-labels after each solve. The first solve has none, so its M is L.

#include "methods/nearest_class.h"
#include "methods/shift.h"

namespace tcakit {
namespace {

using Classes = std::vector<std::int32_t>;

class Jda : public ShiftFormulation {
 public:
  explicit Jda(const Setting& setting)
      : ShiftFormulation(setting), known_(checked_labels(setting.set)) {}

  Demand demand() const override {
    const double rows = real(setting_.set.rows().count());
    Demand demand = shift_.demand() + ThinFactor::demand(known_.width);
    const Index mixed = setting_.set.domains().count + (shift_.may_use_shares() ? known_.width : 0);
    demand.bytes += 96 * rows + 4 * 8 * real(mixed) * real(mixed + known_.width);
    demand.bytes_per_component += 4 * 8 * rows;  // the embedding, and its copies in the search
    if (search_for(setting_.options).approximate) {
      demand.bytes +=
          NeighborIndex::bytes(setting_.set.rows().count(), 0, 1, setting_.context.threads());
    }
    demand.roomy = true;
    demand.solves = (real(setting_.options.max_iter) + 1) / 2;
    return demand;
  }

  Objective objective(Space& space) override {
    marginal_ = shift_.term(space);
    marginal_norm_ = marginal_->overlap(setting_.context, *marginal_).norm();
    return without_shift().minimise(marginal_norm_ > 0 ? 1 / marginal_norm_ : 1, marginal_);
  }

  std::optional<Objective> renew(Fitted& fitted) override {
    if (fitted.report.solves == setting_.options.max_iter || !adapts()) return std::nullopt;
    // A class that has become rare gets mostly wrong pseudo-labels, and aligning those erases it.
    if (shift_.found_changed_shares()) return std::nullopt;
    setting_.context.enter("pseudo-labels");
    std::optional<Classes> classes = setting_.relabel ? setting_.relabel(fitted) : relabel(fitted);
    if (!classes) return std::nullopt;
    classes_ = std::make_shared<const Classes>(std::move(*classes));
    return with_classes_aligned();
  }

  std::optional<double> neighbor_recall() const override { return searches_.recall; }

 private:
  static const Labels& checked_labels(TrainingSet& set) {
    require(set.data().targets.rows == 0, "JDA needs classes, not real targets");
    const Domains& domains = set.domains();
    require(domains.count == 1 || domains.has_both_roles(),
            "JDA needs a source and a target: in sample_domain, make the target's number negative "
            "and the source's positive");
    return set.labels();
  }

  Objective without_shift() const {
    return Objective()
        .maximise(1, scatter_term(setting_.set.weights()))
        .minimise(setting_.options.mu.value_or(0.1), ridge_term());
  }

  std::optional<Classes> relabel(Fitted& fitted) {
    Classes classes = pseudo_labels(fitted);
    if (classes_ && (classes == *classes_ || (searches_.recall && nearly_repeat(classes)))) {
      return std::nullopt;
    }
    return classes;
  }

  // An approximate search keeps a few of a million labels changing, which would add rounds as the
  // rows grow. Each class is judged by itself, so that a rare one is not overlooked.
  bool nearly_repeat(const Classes& classes) const {
    constexpr double negligible_share = 1e-4;
    Vec held = Vec::Zero(known_.width);
    Vec moved = Vec::Zero(known_.width);
    for (Index i = 0; i < length(classes); ++i) {
      if (known_.codes[i] >= 0) continue;
      const double weight = weight_at(setting_.set.weights(), i);
      held[classes[i]] += weight;
      if (classes[i] == (*classes_)[i]) continue;
      moved[classes[i]] += weight;
      moved[(*classes_)[i]] += weight;
    }
    return (moved.array() <= negligible_share * held.array()).all();
  }

  Classes nearest_labels(const Mat& embedding) {
    const Context& context = setting_.context;
    const LabelledRows rows(known_.codes);
    Classes classes = known_.codes;
    if (rows.unlabelled.empty()) return classes;
    Mat queries = embedding(rows.unlabelled, all);
    const NearestClass nearest(context, embedding(rows.labelled, all), rows.classes,
                               queries(trial_rows(queries.rows(), 1, setting_.options.seed), all),
                               setting_.options);
    searches_.note(context, nearest.index());
    const Classes found = nearest.classes_of(context, std::move(queries));
    for (Index u = 0; u < length(found); ++u) classes[rows.unlabelled[u]] = found[u];
    return classes;
  }

  Classes pseudo_labels(Fitted& fitted) {
    const Context& context = setting_.context;
    Solution& solution = fitted.solution;
    if (solution.embedding.size() == 0) {
      const Rows& rows = setting_.set.rows();
      solution.embedding = rounded_within(context, fitted.mapping, rows, fitted.embedding_allowance)
                               .apply(context, rows);
    }
    Mat whitened;
    if (setting_.options.scaling == Scaling::whiten) {
      whitened = solution.embedding * solution.energies.cwiseSqrt().cwiseInverse().asDiagonal();
    }
    const Mat& embedding = whitened.size() > 0 ? whitened : solution.embedding;
    const PseudoLabeler& labeler = setting_.set.data().pseudo_labeler;
    if (!labeler) return nearest_labels(embedding);

    Classes classes = labeler(view_of(embedding), known_.codes);
    require(classes.size() == known_.codes.size(), "the pseudo-labeler gave ", classes.size(),
            " labels for ", known_.codes.size(), " rows");
    for (Index i = 0; i < length(classes); ++i) {
      if (known_.codes[i] >= 0) classes[i] = known_.codes[i];
      require(classes[i] >= 0 && classes[i] < known_.width, "the pseudo-labeler gave row ", i,
              " the class ", classes[i], "; classes run from 0 to ", known_.width - 1);
    }
    return classes;
  }

  Objective with_classes_aligned() const {
    const TrainingSet& set = setting_.set;
    const Domains& domains = set.domains();
    // Row 0 is for the sources and row 1 for the targets. A side that lacks a class drops out of
    // e_c.
    Mat sizes = Mat::Zero(2, known_.width);
    for (Index i = 0; i < set.rows().count(); ++i) {
      sizes(domains.is_target(i) ? 1 : 0, (*classes_)[i]) += weight_at(set.weights(), i);
    }
    const Mat shares = (sizes.array() > 0).select(sizes.cwiseInverse(), 0);
    const auto entries = [&domains, classes = classes_, shares](Index row,
                                                                std::vector<Entry>& out) {
      const Index label = (*classes)[row];
      out.push_back({label, domains.is_target(row) ? -shares(1, label) : shares(0, label)});
    };
    const auto conditional = std::make_shared<ThinFactor>(
        ThinFactor::Definition{set.rows().count(), set.weights(), known_.width, entries});

    // For M = E Eᵀ, the Frobenius norm is that of EᵀE. The e_c are orthogonal to each other.
    const double by_class = setting_.options.balance.value_or(0.5);
    const double by_domain = (1 - by_class) * real(known_.width);
    const double norm =
        std::sqrt(std::pow(by_domain * marginal_norm_, 2) +
                  std::pow(by_class * shares.colwise().sum().norm(), 2) +
                  2 * by_domain * by_class *
                      marginal_->overlap(setting_.context, *conditional).squaredNorm());
    return without_shift()
        .minimise(by_domain / norm, marginal_)
        .minimise(by_class / norm, conditional);
  }

  const Labels& known_;
  std::shared_ptr<const ThinFactor> marginal_;
  double marginal_norm_ = 0;  // ‖L‖
  std::shared_ptr<const Classes> classes_;
  SearchRecord searches_;
};

}  // namespace

std::unique_ptr<Formulation> formulate_jda(const Setting& setting) {
  return std::make_unique<Jda>(setting);
}

}  // namespace tcakit
