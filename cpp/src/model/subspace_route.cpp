#include "kernel/linear_operator.h"
#include "kernel/tile_operator.h"
#include "model/route.h"
#include "solver/subspace.h"

namespace tcakit {
namespace {

Fitted fitted_from(SubspaceSolver& solver, const Objective& objective, Mapping mapping,
                   const char* route) {
  Fitted fitted{solver.solve(objective), std::move(mapping), {}, 0};
  fitted.report.route = solver.direct() ? "dense" : route;
  fitted.report.passes = solver.passes();
  return fitted;
}

void use_vectors_as_weights(Fitted& fitted) {
  fitted.mapping.weights = to_matrix(fitted.solution.vectors);
  fitted.solution.vectors = Mat();
}

template <class T>
class TileRoute : public Route {
 public:
  TileRoute(const Context& context, const Rows& rows, const Kernel& kernel, const Plan& plan)
      : context_(context),
        plan_(plan),
        mapping_{kernel, rows.cols(), {}, {}},
        kernel_(context, rows.count(), tiles(rows), plan.kept_tiles),
        solver_(context, kernel_, plan.subspace) {}

  Fitted solve(const Objective& objective) override {
    const bool stored = plan_.kept_tiles == plan_.tiles;
    Fitted fitted = fitted_from(solver_, objective, mapping_, stored ? "stored" : "tiled");
    fitted.report.stored_fraction =
        solver_.direct() ? 1
                         : static_cast<double>(plan_.kept_tiles) / static_cast<double>(plan_.tiles);
    fitted.mean_row_sum = solver_.kernel_total() / static_cast<double>(kernel_.rows());
    use_vectors_as_weights(fitted);
    return fitted;
  }

  double expected_seconds() const override {
    if (kernel_.rows() < 5000) return 0;
    return usual_passes(plan_.subspace) * kernel_.seconds_per_pass(context_, plan_.subspace.width);
  }

 private:
  typename TileOperator<T>::Fill tiles(const Rows& rows) {
    const Kernel& kernel = mapping_.kernel;
    if (kernel.type == KernelType::precomputed) return precomputed_tiles<T>(rows);
    const Anchors<T> packed =
        std::make_shared<PackedRows<T>>(context_, rows, packing_for(rows, kernel.type));
    mapping_.anchors = packed;
    return kernel_tiles(context_, kernel, *packed);
  }

  const Context& context_;
  Plan plan_;
  Mapping mapping_;
  TileOperator<T> kernel_;
  SubspaceSolver solver_;
};

class LinearRoute : public Route {
 public:
  LinearRoute(const Context& context, const Rows& rows, const Kernel& kernel, const Plan& plan)
      : context_(context),
        name_(rows.sparse() ? "sparse" : "wide"),
        mapping_{kernel, rows.cols(), {}, {}},
        kernel_(context, kernel_rows(rows, kernel), kernel.type == KernelType::primal),
        solver_(context, kernel_, plan.subspace) {}

  Fitted solve(const Objective& objective) override {
    Fitted fitted = fitted_from(solver_, objective, mapping_, name_);
    if (kernel_.symmetric()) {
      fitted.mapping.weights = to_matrix(kernel_.to_features(context_, fitted.solution.vectors));
    } else {
      use_vectors_as_weights(fitted);
    }
    return fitted;
  }

 private:
  const Context& context_;
  const char* name_;
  Mapping mapping_;
  LinearOperator kernel_;
  SubspaceSolver solver_;
};

}  // namespace

std::unique_ptr<Route> subspace_route(const Context& context, const Rows& rows,
                                      const Kernel& kernel, const Plan& plan) {
  if (is_dot_kernel(kernel.type)) return std::make_unique<LinearRoute>(context, rows, kernel, plan);
  if (rows.single_precision())
    return std::make_unique<TileRoute<float>>(context, rows, kernel, plan);
  return std::make_unique<TileRoute<double>>(context, rows, kernel, plan);
}

}  // namespace tcakit
