// Maximum Independence Domain Adaptation (Yan, Kou and Zhang, IEEE Transactions on Cybernetics
// 2018):
//   B = K H (μI + γ Y Yᵀ − D Dᵀ) H K,   A = I,
// where D holds the domains' indicators beside the covariates, each of which has a range of 1.

#include "methods/formulation.h"

namespace tcakit {
namespace {

class Mida : public Formulation {
 public:
  explicit Mida(const Setting& setting)
      : set_(setting.set),
        mu_(setting.options.mu.value_or(1)),
        label_weight_(set_.has_labels() ? setting.options.label_weight : 0),
        width_(set_.domains().count + set_.covariates().cols()),
        demand_(ThinFactor::demand(width_)) {
    require(
        !setting.options.estimate_shares.value_or(false) && setting.options.class_shares.empty(),
        "MIDA takes no class_shares; use TCA, SSTCA or JDA");
    if (label_weight_ > 0) demand_ = demand_ + label_demand(set_);
    demand_.losses = width_;
  }

  Demand demand() const override { return demand_; }
  bool adapts() const override { return width_ > 1; }

  Objective objective(Space& /*space*/) override {
    Objective objective;
    objective.maximise(mu_, scatter_term(set_.weights())).maximise(-1, drift());
    if (label_weight_ > 0) objective.maximise(label_weight_, label_term(set_));
    return objective.minimise(1, ridge_term());
  }

 private:
  // ‖DᵀHz‖²
  TermPtr drift() const {
    return set_.memo().get<ThinFactor>("drift", {}, [this] {
      const auto entries = [&set = set_](Index row, std::vector<Entry>& out) {
        out.push_back({set.domains().codes[row], 1});
        for (Index j = 0; j < set.covariates().cols(); ++j) {
          out.push_back({set.domains().count + j, set.covariates()(row, j)});
        }
      };
      return std::make_shared<ThinFactor>(
          ThinFactor::Definition{set_.rows().count(), set_.weights(), width_, entries, true});
    });
  }

  TrainingSet& set_;
  double mu_, label_weight_;
  Index width_;  // of D
  Demand demand_;
};

}  // namespace

std::unique_ptr<Formulation> formulate_mida(const Setting& setting) {
  return std::make_unique<Mida>(setting);
}

}  // namespace tcakit
