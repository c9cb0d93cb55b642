#include "model/finish.h"

#include "base/check.h"

namespace tcakit {
namespace {

void warn_of_faults(const Context& context, const Options& options, const Fitted& fitted) {
  const Solution& solution = fitted.solution;
  const Kernel& kernel = fitted.mapping.kernel;
  if (options.n_components.value_or(0) > solution.values.size()) {
    context.warn(Warning::Kind::data,
                 text("n_components=", options.n_components.value_or(0), ", but only ",
                      solution.values.size(), " components exist; those are returned"));
  }
  if (is_distance_kernel(kernel.type) && fitted.mean_row_sum < 1.1) {
    context.warn(Warning::Kind::data,
                 text("the kernel is nearly the identity: with gamma=", kernel.gamma.value_or(0),
                      " the rows are all far apart, so the components mean little; lower gamma"));
  }
  if (!solution.converged) {
    context.warn(
        Warning::Kind::convergence,
        text("the solver stopped at residual ", solution.residual, " after ", fitted.report.passes,
             " passes (max_passes=", options.max_passes, "); raise max_passes or tol",
             options.method == Method::sstca ? ", or lower graph_weight" : ""));
  }
}

}  // namespace

void require_components(const Fitted& fitted) {
  require(fitted.solution.values.size() > 0,
          "no component exists: the kernel does not tell the rows apart; check gamma and the "
          "scale of X");
}

Model::State finish(const Context& context, const Options& options, Fitted& fitted) {
  require_components(fitted);
  warn_of_faults(context, options, fitted);
  Solution& solution = fitted.solution;
  Model::State state{options,
                     std::move(fitted.mapping),
                     {solution.values.begin(), solution.values.end()},
                     to_matrix(solution.vectors),
                     {},
                     std::move(fitted.report)};
  solution.vectors = Mat();
  state.report.isa = context.simd().name;
  state.report.threads = context.threads();
  state.report.residual = solution.residual;
  state.report.converged = solution.converged;
  state.report.warnings = context.warnings();
  if (options.scaling == Scaling::whiten) {
    const RowVec factors = solution.energies.cwiseSqrt().cwiseInverse();
    scale_components(state, factors);
    scale_columns(solution.embedding, factors);
  }
  return state;
}

void scale_components(Model::State& state, const RowVec& factors) {
  scale_columns(as_eigen(state.mapping.weights), factors);
  scale_columns(as_eigen(state.eigenvectors), factors);
}

void check_feature_names(const std::vector<std::string>& names, Index n_features) {
  require(names.empty() || length(names) == n_features, "feature_names has ", names.size(),
          " entries, but X has ", n_features, " features");
}

}  // namespace tcakit
