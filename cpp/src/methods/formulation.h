#pragma once

// A method says which terms make A and B. It knows nothing of routes, and of memory only what its
// terms tell it. docs/architecture.md shows how to add one.

#include "space/space.h"

namespace tcakit {

// What a method is built from. What it refers to must outlive the method.
struct Setting {
  const Context& context;
  TrainingSet& set;
  const Options& options;
  // For a set that stands for rows elsewhere, in place of JDA's own pseudo-labels: gives each row's
  // class after a solve, or nothing if none has changed.
  std::function<std::optional<std::vector<std::int32_t>>(const Fitted&)> relabel{};
};

// Its constructor checks the data and the options, and does no heavy work.
class Formulation : NonCopyable {
 public:
  virtual ~Formulation() = default;

  // Of all the objectives that it will give.
  virtual Demand demand() const = 0;
  virtual Objective objective(Space& space) = 0;
  // After a solve: the next objective, if there is to be another solve. If it has to embed the
  // rows, it leaves their embedding in the solution, so that this is not done twice.
  virtual std::optional<Objective> renew(Fitted& /*fitted*/) { return std::nullopt; }

  // Whether it has any shift to remove.
  virtual bool adapts() const = 0;
  // The shares that it took the targets' classes to have, if any.
  virtual Mat class_shares() const { return {}; }
  // The clusters within which it compared the domains, if any.
  virtual RowClusters clusters() const { return {}; }
  // What Scaling::unit multiplies the components by, given each one's wᵀBw. Empty: nothing.
  virtual RowVec unit_factors(const Vec& /*energies*/) const { return {}; }
  // Whether its objective is sure to be an approximation, whatever the space.
  virtual bool approximate() const { return false; }
  // Of its last search for neighbours, if that was approximate.
  virtual std::optional<double> neighbor_recall() const { return std::nullopt; }
};

std::unique_ptr<Formulation> formulate(const Setting& setting);

// The term ‖YᵀHz‖². Y has a column for each class or real target, and is 0 where a row has no
// label.
inline TermPtr label_term(TrainingSet& set) {
  return set.memo().get<ThinFactor>("labels", {}, [&set] {
    const Labels& labels = set.labels();
    const auto entries = [&labels](Index row, std::vector<Entry>& out) {
      if (labels.codes[row] < 0) return;
      if (!labels.real()) out.push_back({labels.codes[row], 1});
      for (Index j = 0; j < labels.values.cols(); ++j) {
        if (!std::isnan(labels.values(row, j))) out.push_back({j, labels.values(row, j)});
      }
    };
    return std::make_shared<ThinFactor>(
        ThinFactor::Definition{set.rows().count(), set.weights(), labels.width, entries, true});
  });
}

// Reads and checks the labels.
inline Demand label_demand(TrainingSet& set) { return ThinFactor::demand(set.labels().width); }

}  // namespace tcakit
