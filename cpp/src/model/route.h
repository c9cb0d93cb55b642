#pragma once

#include <memory>

#include "model/mapping.h"
#include "model/plan.h"
#include "solver/feature_solver.h"
#include "solver/objective.h"
#include "solver/solution.h"
#include "tcakit/model.h"

namespace tcakit {

struct Fitted {
  Solution solution;  // its vectors are empty where they are the mapping's weights
  Mapping mapping;
  Report report;
  double mean_row_sum;  // 1ᵀ K 1 / n
};

// One way to solve objectives on the rows. What it has learnt of K serves later solves.
class Route {
 public:
  Route() = default;
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  virtual ~Route() = default;

  virtual Fitted solve(const Objective& objective) = 0;
  // For one solve with no graph. 0 where a fit is linear in the rows.
  virtual double expected_seconds() const { return 0; }
};

std::unique_ptr<Route> subspace_route(const Context& context, const Rows& rows,
                                      const Kernel& kernel, const Plan& plan);

std::unique_ptr<Route> feature_route(const Context& context, const Rows& rows, const Kernel& kernel,
                                     const Options& options, const RowFactor& domains);

// The Nyström route's last step, wherever the rows were summed.
Fitted landmark_fit(const FeatureMap& map, const FeatureSolver& solver, const Objective& objective,
                    const Options& options);

}  // namespace tcakit
