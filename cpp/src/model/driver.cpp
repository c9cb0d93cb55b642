#include "model/driver.h"

#include "kernel/gamma.h"

namespace tcakit {
namespace {

// The kernel is called nearly the identity if the other rows add less than a tenth to a row's sum.
constexpr double lonely_row_sum = 1.1;

// A distance kernel on few features has ever fainter components, and no last one. When the user
// names no number, those that rounding would spoil are left out, from the end only.
void drop_faint_components(Fitted& fitted, double tol) {
  Solution& solution = fitted.solution;
  Index count = 0;
  while (count < solution.count() && solution.rounding.faintness(count) <= tol) ++count;
  // Those just under the limit may pass it with their other errors.
  const Rounding& rounding = solution.rounding;
  while (count > 1 && rounding.total(count - 1) > tol && rounding.faintness(count - 1) > tol / 10) {
    --count;
  }
  if (count == 0 || count == solution.count()) return;
  for (Vec* list : {&solution.values, &solution.energies, &solution.rounding.total,
                    &solution.rounding.faintness}) {
    list->conservativeResize(count);
  }
  for (Mat* block : {&solution.vectors, &solution.embedding}) {
    if (block->size() > 0) block->conservativeResize(Eigen::NoChange, count);
  }
  fitted.mapping.weights = to_matrix(as_eigen(fitted.mapping.weights).leftCols(count));
}

void warn_of_faults(const Context& context, const Objective& objective, const Options& options,
                    const Request& request, const Fitted& fitted) {
  const Solution& solution = fitted.solution;
  const Kernel& kernel = fitted.mapping.kernel;
  if (!solution.complete) {
    context.warn(Warning::Kind::data,
                 text("only ", solution.count(),
                      " components can be told from rounding, and those are "
                      "returned; if the features differ widely in scale, standardise them"));
  } else if (options.n_components.value_or(0) > solution.count()) {
    context.warn(Warning::Kind::data,
                 text("n_components=", request.count, ", but only ", solution.count(),
                      " components exist; those are returned"));
  }
  if (is_distance_kernel(kernel.type) && fitted.mean_row_sum < lonely_row_sum) {
    context.warn(Warning::Kind::data,
                 text("the kernel is nearly the identity: with gamma=", kernel.gamma.value_or(0),
                      " the rows are all far apart, so the components mean little; lower gamma"));
  }
  if (!(solution.residual <= request.tol)) {
    context.warn(
        Warning::Kind::convergence,
        text("the solver stopped at residual ", solution.residual, " after ", fitted.report.passes,
             " passes (max_passes=", options.max_passes, "); raise max_passes or tol",
             objective.roughness() != nullptr ? ", or lower graph_weight" : ""));
  }
  const Vec& errors = solution.rounding.total;
  if (!(errors.array() <= request.tol).all()) {
    Index sound = 0;
    while (errors(sound) <= request.tol) ++sound;
    context.warn(Warning::Kind::convergence,
                 text("rounding may have put components off by ", solution.rounding.worst(),
                      ", above tol=", request.tol, "; the first ", sound, " of ", solution.count(),
                      " are within it. Standardise the features, ask for fewer components, or "
                      "raise mu or tol"));
  }
}

}  // namespace

void check_options(const Options& options) {
  require(static_cast<std::size_t>(options.method) < method_names.size(), "the method is unknown");
  require(options.scaling <= Scaling::whiten, "the scaling is unknown");
  require(options.neighbor_search <= NeighborSearch::approximate, "the neighbor_search is unknown");
  check_kernel(options.kernel);
  const double tol = options.tol.value_or(default_tolerance(false));
  require(tol >= 1e-15 && tol < 1, "tol=", tol, " must be at least 1e-15 and below 1");
  for_each_option([&](const char* name, auto member, Range range) {
    check_range(name, options.*member, range);
  });
}

Options completed(Options options, const Dataset& data) {
  options.kernel = with_type(std::move(options.kernel));
  check_options(options);
  require(options.kernel.type != KernelType::function || options.kernel.function,
          "the kernel's type is function, but Kernel::function is not set");
  if (data.landmarks.values != nullptr || data.landmarks.rows > 0 || data.landmarks.cols > 0) {
    check_layout(data.landmarks, "landmarks");
    require(data.landmarks.cols == data.X.cols, "landmarks has ", data.landmarks.cols,
            " features, but X has ", data.X.cols);
    require(options.n_landmarks.value_or(data.landmarks.rows) == data.landmarks.rows,
            "n_landmarks=", options.n_landmarks.value_or(0), ", but landmarks has ",
            data.landmarks.rows, " rows; give only one of them");
    options.n_landmarks = data.landmarks.rows;
  }
  if (options.kernel.type == KernelType::precomputed) {
    require(!data.X.sparse(), "kernel='precomputed' needs a dense X");
    require(data.X.rows == data.X.cols, "a precomputed kernel must be square, but X has shape (",
            data.X.rows, ", ", data.X.cols, ")");
  }
  return options;
}

Fitted solve(const Context& context, Formulation& method, Space& space, const Options& options,
             bool single_precision, const std::function<bool(double)>& gives_up) {
  Request request = request_of(options, single_precision);
  Objective objective = method.objective(space);
  for (Index solves = 1;; ++solves) {
    context.enter("solve");
    Fitted fitted = space.solve(objective, request);
    request.tol = std::max(request.tol, fitted.default_tol);
    if (gives_up && gives_up(fitted.solution.rounding.worst() / request.tol)) return fitted;
    require(fitted.solution.count() > 0,
            "no component exists: the kernel does not tell the rows apart; check gamma and the "
            "scale of X",
            objective.losses() > 0 ? ", or raise mu" : "");
    if (!options.n_components && is_distance_kernel(options.kernel.type)) {
      drop_faint_components(fitted, std::max(request.tol, default_tolerance(single_precision)));
    }
    fitted.report.solves = solves;
    if (std::optional<Objective> next = method.renew(fitted)) {
      objective = std::move(*next);
      continue;
    }
    warn_of_faults(context, objective, options, request, fitted);
    fitted.report.residual = std::max(fitted.solution.residual, fitted.solution.rounding.worst());
    fitted.report.converged = fitted.report.residual <= request.tol;
    return fitted;
  }
}

Model::State finish(const Context& context, const Formulation& method, const Options& options,
                    Fitted& fitted) {
  Solution& solution = fitted.solution;
  Model::State state;
  state.options = options;
  state.mapping = std::move(fitted.mapping);
  state.eigenvalues.assign(solution.values.begin(), solution.values.end());
  state.eigenvectors = to_matrix(std::exchange(solution.vectors, {}));
  state.class_shares = to_matrix(method.class_shares());
  state.clusters = method.clusters();
  state.report = std::move(fitted.report);
  state.report.neighbor_recall = method.neighbor_recall();
  state.report.isa = context.simd().name;
  state.report.threads = context.threads();
  const RowVec factors = options.scaling == Scaling::whiten
                             ? RowVec(solution.energies.cwiseSqrt().cwiseInverse())
                             : method.unit_factors(solution.energies);
  if (factors.size() > 0) {
    scale_components(state, factors);
    scale_columns(solution.embedding, factors);
  }
  return state;
}

void warn_if_nothing_to_adapt(const Context& context, const Formulation& method) {
  if (method.adapts()) return;
  context.warn(Warning::Kind::data,
               "all rows are in one domain, so nothing is adapted: give sample_domain, or call "
               "adapt with the source and the target");
}

}  // namespace tcakit
