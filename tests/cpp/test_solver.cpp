// Each way through the iterative solver gives what a direct solve gives.

#include "features/feature_sums.h"
#include "graph/neighbors.h"
#include "kernel/tile_operator.h"
#include "predict/learner.h"
#include "solver/subspace.h"
#include "terms/roughness.h"
#include "terms/thin_factor.h"
#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;

constexpr Index rows = 420;
constexpr Index count = 4;

struct Outcome {
  SolverLog log;
  bool direct;
};

// SSTCA without labels.
Objective objective_of(const Context& context, const Problem& problem, double graph_weight) {
  const Rows data(problem.X);
  const auto shift = [&problem](Index row, std::vector<Entry>& entries) {
    entries.push_back({0, problem.domains[row] < 0 ? -2.5 / rows : 2.5 / 1.5 / rows});
  };
  Objective objective;
  objective.maximise(1, scatter_term({}))
      .minimise(1, std::make_shared<ThinFactor>(ThinFactor::Definition{rows, {}, 1, shift}))
      .minimise(graph_weight, std::make_shared<Roughness>(
                                  heat_laplacian(context, neighbors_within(context, data, 5), {}),
                                  Span<double>()))
      .minimise(0.01, ridge_term());
  return objective;
}

// Solves that, and checks the result against the direct one.
Outcome solve_with(double graph_weight, Index capacity, double spare_bytes, double direct_bytes,
                   bool mixed_precision = false) {
  const Context context{Runtime{}};
  const Problem problem(rows, 12);
  const Rows data(problem.X);
  const Kernel kernel{KernelType::rbf, 0.05};
  const PackedRows<double> packed(context, data, packing_for(data, kernel.type));
  TileOperator<double> products(context, rows, kernel_tiles(context, kernel, packed), 10);
  MixedPrecisionOperator mixed(context, data, packed, kernel, 5,
                               {epsilon, epsilon, 0, single_epsilon / 4});
  const Objective objective = objective_of(context, problem, graph_weight);

  const Request request{count, 1e-7, 1000};
  const Solution expected =
      SubspaceSolver(context, products, {}, {count, 8, rows, 0, 0, 0}).solve(objective, request);
  Operator& chosen = mixed_precision ? static_cast<Operator&>(mixed) : products;
  SubspaceSolver solver(context, chosen, {}, {count, 8, capacity, spare_bytes, direct_bytes, 0});
  const Solution found = solver.solve(objective, request);
  EXPECT(found.count() == count && found.residual <= request.tol && found.within(request.tol));
  for (Index j = 0; j < count; ++j) {
    EXPECT(std::abs(found.values(j) / expected.values(j) - 1) < 1e-9);
    EXPECT(std::abs(found.vectors.col(j).dot(expected.vectors.col(j))) > 1 - 1e-9);
  }
  return {solver.log(), solver.direct()};
}

void a_roomy_basis_needs_no_help() {
  const Outcome outcome = solve_with(0, 200, 1e9, 0);
  EXPECT(outcome.log.restarts == 0 && !outcome.direct);
}

void a_small_basis_restarts() {
  const Outcome outcome = solve_with(0, 36, 0, 1e9);
  EXPECT(outcome.log.restarts > 0 && !outcome.direct);
}

void a_slow_solve_turns_direct() { EXPECT(solve_with(10, 60, 1000, 1000).direct); }

void mixed_precision_is_refined_and_survives_a_restart() {
  EXPECT(solve_with(0, 200, 0, 1e9, true).log.refinements > 0);
  const SolverLog log = solve_with(1e-3, 60, 0, 1e9, true).log;
  EXPECT(log.refinements > 0 && log.restarts > 0);
}

// The last band of features, and the last panel of rows, are not full.
void rounded_sums_are_near_the_plain_ones() {
  const Context context{Runtime{}};
  const Problem problem(rows, 12);
  const SparseMatrix sparse = Rows(problem.X).to_sparse(context);
  const Objective objective = objective_of(context, problem, 1);
  const Sweep sweep{Moments().keep_only(objective), true};
  std::vector<double> weights(rows);
  for (Index i = 0; i < rows; ++i) weights[i] = real(1 + i % 7) * 1e50;
  for (const Rows& data : {Rows(problem.X), Rows(sparse)}) {
    FeatureMap map = FeatureMap::on_landmarks(context, data.slice(0, 150), {KernelType::rbf, 0.05});
    map.round_landmarks(context);
    const FeatureSums plain = sum_features(context, map, data, weights, sweep);
    const FeatureSums rounded = sum_rounded_features(context, map, data, weights, sweep);
    const auto lower = [](const Mat& square) { return Mat(square.triangularView<Eigen::Lower>()); };
    EXPECT(rounded.count == plain.count && rounded.totals.isApprox(plain.totals, 1e-4));
    EXPECT(lower(rounded.squares).isApprox(lower(plain.squares), 1e-5));
    EXPECT(rounded.moments[0].values.isApprox(plain.moments[0].values, 1e-5));
    EXPECT(lower(rounded.moments[1].values).isApprox(lower(plain.moments[1].values), 1e-5));
  }
}

void a_predictors_sums_in_single_precision_are_near_those_in_double() {
  const Context context{Runtime{}};
  const Problem problem(rows, 150);
  const Mat features = as_eigen(problem.X), responses = features.leftCols(2);
  const Vec weights = 1e50 * (1 + features.col(0).array().square());
  prediction::LabelledSums plain(150, 2), rounded(150, 2);
  plain.add(context, features, responses, weights);
  rounded.add(context, features, responses, weights, true);
  mirror(plain.scatter);
  mirror(rounded.scatter);
  EXPECT(rounded.scatter != plain.scatter && rounded.scatter.isApprox(plain.scatter, 1e-5));
}

}  // namespace

int main() {
  return run(
      {{"plain", a_roomy_basis_needs_no_help},
       {"restart", a_small_basis_restarts},
       {"direct", a_slow_solve_turns_direct},
       {"mixed precision", mixed_precision_is_refined_and_survives_a_restart},
       {"rounded sums", rounded_sums_are_near_the_plain_ones},
       {"predictor's sums", a_predictors_sums_in_single_precision_are_near_those_in_double}});
}
