#include "tcakit/fit.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "graph/laplacian.h"
#include "graph/neighbors.h"
#include "kernel/gamma.h"
#include "model/domains.h"
#include "model/finish.h"
#include "model/jda.h"
#include "model/labels.h"
#include "model/settings.h"
#include "model/signs.h"

namespace tcakit {
namespace {

constexpr double long_fit_seconds = 30;

bool searches_neighbors(const Dataset& data, const Options& options) {
  return uses_graph(options) && data.graph.rows == 0;
}

void check_shapes(const Dataset& data, const Options& options, const Domains& domains) {
  const MatrixView& X = data.X;
  check_feature_names(data.feature_names, X.cols);
  if (options.kernel.type == KernelType::precomputed) {
    require(!X.sparse(), "kernel='precomputed' needs a dense X");
    require(X.rows == X.cols, "a precomputed kernel must be square, but X has shape (", X.rows,
            ", ", X.cols, ")");
    require(!searches_neighbors(data, options),
            "kernel='precomputed' has no rows to find neighbours in: give graph=, or set "
            "graph_weight=0");
  }
  if (searches_neighbors(data, options)) check_neighbor_count(options.n_neighbors, X.rows);
  if (options.method == Method::jda) {
    require(data.targets.rows == 0, "JDA needs classes, not real targets");
    require(domains.members.width == 1 ||
                (domains.targets > 0 && domains.targets < domains.members.width),
            "JDA needs a source and a target: in sample_domain, make the target's number negative "
            "and the source's positive");
  }
}

void check_values(const Context& context, const Dataset& data, const Options& options) {
  check_matrix(context, data.X, "X");
  if (options.kernel.type == KernelType::precomputed) {
    check_symmetric(context, data.X, "the precomputed kernel X");
  }
  require(first_distinct_row(context, Rows(data.X)).has_value(), "all ", data.X.rows,
          " rows of X are equal, so there is nothing to embed");
}

// All but the kNN graph, which is heavy work.
Objective read_objective(const Context& context, const Dataset& data, const Options& options,
                         const Domains& domains) {
  Objective objective = weights_of(options);
  if (options.method == Method::jda || objective.label_weight > 0) {
    objective.labels = read_labels(context, data);
  }
  objective.groups = domains.members;
  objective.contrast = domain_contrast(domains.members.column_totals());
  if (options.method == Method::sstca && data.graph.rows > 0) {
    objective.laplacian = given_laplacian(context, data.graph, data.X.rows);
  }
  return objective;
}

std::string duration(double seconds) {
  if (seconds < 120) return text(std::lround(seconds), " seconds");
  if (seconds < 7200) return text(std::lround(seconds / 60), " minutes");
  return text(std::lround(seconds / 3600), " hours");
}

void forecast(const Context& context, const Dataset& data, const Options& options,
              const Route& route) {
  const double solves = options.method == Method::jda
                            ? (static_cast<double>(options.max_iter) + 1) / 2
                        : uses_graph(options) ? 2
                                              : 1;
  if (const double seconds = solves * route.expected_seconds(); seconds > long_fit_seconds) {
    context.warn(
        Warning::Kind::long_fit,
        text("an exact fit of ", data.X.rows, " rows is expected to take about ", duration(seconds),
             "; n_landmarks=1024 gives an approximate fit in linear time"));
  }
  if (!searches_neighbors(data, options) || data.X.rows < 5000) return;
  if (const double seconds = seconds_for_neighbors(context, Rows(data.X));
      seconds > long_fit_seconds) {
    context.warn(Warning::Kind::long_fit,
                 text("the exact neighbour graph of ", data.X.rows,
                      " rows is expected to take about ", duration(seconds),
                      ", with or without n_landmarks; give graph=, or set ", "graph_weight=0"));
  }
}

Fitted solve(const Context& context, const Dataset& data, const Options& options) {
  context.enter("check");
  check_options(options);
  check_layout(data.X, "X");
  require(data.X.rows > 1, "X has 1 sample; a fit needs 2 rows or more");
  const Rows rows(data.X);
  const Domains domains = read_domains(data);
  check_shapes(data, options, domains);
  Objective objective = read_objective(context, data, options, domains);
  const Index graph_entries = searches_neighbors(data, options)
                                  ? rows.count() * (2 * options.n_neighbors + 1)
                                  : length(objective.laplacian.values);
  const Plan plan = plan_fit(context, rows, options, objective, graph_entries);
  check_values(context, data, options);
  warn_if_one_domain(context, domains.members.width);

  context.enter("prepare");
  const Kernel kernel = with_gamma(context, rows, options.kernel);
  const std::unique_ptr<Route> route =
      plan.by_sums ? feature_route(context, rows, kernel, options, domains.members)
                   : subspace_route(context, rows, kernel, plan);
  forecast(context, data, options, *route);
  if (searches_neighbors(data, options)) {
    context.enter("graph");
    objective.laplacian = heat_laplacian(
        context, neighbors_within(context, rows, options.n_neighbors), options.sigma);
  }
  if (options.method == Method::jda) {
    return solve_jointly(context, data, options, domains, objective, *route);
  }
  context.enter("solve");
  return route->solve(objective);
}

// In steps, since the first touch of gigabytes takes seconds.
Matrix zeros(const Context& context, Index rows, Index cols) {
  Matrix matrix(0, cols);
  matrix.values.reserve(rows * cols);
  while (matrix.rows < rows) {
    context.poll();
    matrix.rows = std::min(rows, matrix.rows + 16384);
    matrix.values.resize(matrix.rows * cols);
  }
  return matrix;
}

Embedded fit_and_embed(const Dataset& data, const Options& options, const Runtime& runtime,
                       bool keep_embedding) {
  const Context context(runtime);
  Fitted fitted = solve(context, data, options);
  context.enter("embed");
  auto state = std::make_shared<Model::State>(finish(context, options, fitted));
  state->feature_names = data.feature_names;

  const Rows rows(data.X);
  const Mapping& mapping = state->mapping;
  Matrix embedding = to_matrix(fitted.solution.embedding);
  fitted.solution.embedding = Mat();
  if (keep_embedding && embedding.rows == 0) {
    embedding = zeros(context, rows.count(), mapping.weights.cols);
    mapping.apply(context, rows, embedding.output());
  }
  const Index leading = std::min(rows.count(), tile_size);
  const bool streamed = embedding.rows == 0;
  const SignRule rule(streamed ? mapping.apply(context, rows.slice(0, leading))
                               : Mat(as_eigen(embedding).topRows(leading)));
  const RowVec signs = rule.signs(streamed ? rule.power_sums(context, mapping, rows)
                                           : rule.power_sums(context, as_eigen(embedding)));
  scale_components(*state, signs);
  scale_columns(as_eigen(embedding), signs);
  state->report.seconds = context.seconds();
  return {Model(std::move(state)), std::move(embedding)};
}

}  // namespace

Model fit(const Dataset& data, const Options& options, const Runtime& runtime) {
  return fit_and_embed(data, options, runtime, false).model;
}

Embedded fit_transform(const Dataset& data, const Options& options, const Runtime& runtime) {
  return fit_and_embed(data, options, runtime, true);
}

}  // namespace tcakit
