// Semi-supervised TCA (Pan, Tsang, Kwok and Yang, IEEE Transactions on Neural Networks 2011):
//   B = K H (γ Y Yᵀ + (1 − γ) I) H K,   A = K (L + λ𝓛) K + μI.

#include "base/check.h"
#include "base/forecast.h"
#include "graph/laplacian.h"
#include "graph/neighbors.h"
#include "methods/label_term.h"
#include "methods/shift.h"
#include "terms/roughness.h"

namespace tcakit {
namespace {

class Sstca : public ShiftFormulation {
 public:
  explicit Sstca(const Setting& setting) : ShiftFormulation(setting), demand_(shift_.demand()) {
    const Options& options = setting.options;
    require(options.label_weight <= 1, "label_weight=", options.label_weight,
            " must be from 0 to 1");
    if (setting.set.data().graph.rows > 0) read_given_graph();
    if (options.graph_weight > 0 && !graph_) plan_search();
    if (options.label_weight > 0) demand_ = demand_ + label_demand(setting.set);
    demand_.roomy = true;
  }

  Demand demand() const override { return demand_; }

  Objective objective(Space& space) override {
    const Options& options = setting_.options;
    Objective objective;
    objective.maximise(1 - options.label_weight, scatter_term(setting_.set.weights()));
    if (options.label_weight > 0)
      objective.maximise(options.label_weight, label_term(setting_.set));
    if (options.graph_weight > 0)
      objective.minimise(options.graph_weight, graph_ ? graph_ : search());
    return objective.minimise(1, shift_.term(space))
        .minimise(options.mu.value_or(0.01), ridge_term());
  }

 private:
  void read_given_graph() {
    TrainingSet& set = setting_.set;
    const auto graph = set.memo().get<Roughness>("given graph", {}, [&] {
      return std::make_shared<Roughness>(
          given_laplacian(setting_.context, set.data().graph, set.data().X.rows, set.kept(),
                          set.weights()),
          set.weights());
    });
    if (setting_.options.graph_weight > 0) demand_ = demand_ + Roughness::demand(graph->entries());
    graph_ = graph;
  }

  void plan_search() {
    const Rows& rows = setting_.set.rows();
    const Index k = setting_.options.n_neighbors;
    require(setting_.set.whole(),
            "a neighbour graph cannot span chunks; set graph_weight=0, or fit in memory");
    require(setting_.options.kernel.type != KernelType::precomputed,
            "kernel='precomputed' has no rows to find neighbours in: give graph=, or set "
            "graph_weight=0");
    // Weights that count as copies can supply neighbours that the rows alone lack.
    const Span<double> weights = setting_.set.weights();
    double copies = 0;
    for (Index i = 0; i < rows.count(); ++i) copies += std::max(weight_at(weights, i), 1.0);
    if (real(k) >= copies) check_neighbor_count(k, rows.count());
    demand_ = demand_ + Roughness::demand(rows.count() * (2 * std::min(k, rows.count()) + 1));
    demand_.bytes += neighbor_bytes(rows);
  }

  TermPtr search() const {
    const Context& context = setting_.context;
    TrainingSet& set = setting_.set;
    const Index k = setting_.options.n_neighbors;
    const std::optional<double> sigma = setting_.options.sigma;
    return set.memo().get<Roughness>("graph", {real(k), sigma.value_or(0)}, [&] {
      const Rows& rows = set.rows();
      if (rows.count() >= forecast_rows) {
        warn_if_long(context, seconds_for_neighbors(context, rows),
                     text("the exact neighbour graph of ", rows.count(), " rows"),
                     ", with or without n_landmarks; give graph=, or set graph_weight=0");
      }
      context.enter("graph");
      const Neighbors neighbors = neighbors_within(context, rows, std::min(k, rows.count() - 1));
      return std::make_shared<Roughness>(
          heat_laplacian(context, neighbors, sigma, set.weights(), k), set.weights());
    });
  }

  Demand demand_;
  TermPtr graph_;  // the user's own
};

}  // namespace

std::unique_ptr<Formulation> formulate_sstca(const Setting& setting) {
  return std::make_unique<Sstca>(setting);
}

}  // namespace tcakit
