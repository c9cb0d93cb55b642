// Semi-supervised TCA (Pan, Tsang, Kwok and Yang, IEEE Transactions on Neural Networks 2011):
//   B = K H (γ Y Yᵀ + (1 − γ) I) H K,   A = K (L + λ𝓛) K + μI.

#include "graph/neighbor_index.h"
#include "graph/neighbors.h"
#include "methods/shift.h"
#include "terms/roughness.h"

namespace tcakit {
namespace {

struct NeighborGraph {
  TermPtr term;
  std::optional<double> recall;
};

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
  bool approximate() const override { return approximate_; }
  std::optional<double> neighbor_recall() const override { return recall_; }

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
    const Index found = std::min(k, rows.count() - 1);
    const SearchOptions how = search_for(setting_.options);
    demand_.bytes += search_bytes(rows, found, how, setting_.context.threads());
    approximate_ = surely_approximates(rows, found, how);
  }

  TermPtr search() {
    const Context& context = setting_.context;
    TrainingSet& set = setting_.set;
    const Index k = setting_.options.n_neighbors;
    const std::optional<double> sigma = setting_.options.sigma;
    const SearchOptions how = search_for(setting_.options);
    std::vector<double> parameters{real(k), sigma.value_or(0)};
    if (how.approximate) {
      // In two halves, as a double cannot hold every seed.
      parameters.push_back(static_cast<std::uint32_t>(how.seed));
      parameters.push_back(static_cast<std::uint32_t>(how.seed >> 32U));
    }
    const auto graph = set.memo().get<NeighborGraph>("graph", parameters, [&] {
      context.enter("graph");
      const Rows& rows = set.rows();
      const Neighbors neighbors = search_within(context, rows, std::min(k, rows.count() - 1), how);
      const auto term = std::make_shared<Roughness>(
          heat_laplacian(context, neighbors, sigma, set.weights(), k), set.weights());
      return std::make_shared<NeighborGraph>(NeighborGraph{term, neighbors.recall});
    });
    recall_ = graph->recall;
    return graph->term;
  }

  Demand demand_;
  TermPtr graph_;  // the user's own
  bool approximate_ = false;
  std::optional<double> recall_;
};

}  // namespace

std::unique_ptr<Formulation> formulate_sstca(const Setting& setting) {
  return std::make_unique<Sstca>(setting);
}

}  // namespace tcakit
