

#include "base/parallel.h"
#include "base/system.h"
#include "kernel/gamma.h"
#include "model/driver.h"

namespace tcakit {
namespace {

// The memory is cleared in steps, since the first touch of gigabytes takes seconds.
Matrix embedding_of(const Context& context, const Mapping& mapping, const Rows& rows) {
  Matrix matrix(0, mapping.weights.cols);
  matrix.values.reserve(rows.count() * matrix.cols);
  prefer_huge_pages(matrix.values.data(), matrix.values.capacity() * sizeof(double));
  while (matrix.rows < rows.count()) {
    context.poll();
    matrix.rows = std::min(rows.count(), matrix.rows + 16384);
    matrix.values.resize(matrix.rows * matrix.cols);
  }
  mapping.apply(context, rows, matrix.output());
  return matrix;
}

// From the embedding of the set's rows, or if that is empty, from the mapping.
RowVec signs_of(const Context& context, const TrainingSet& set, const Mapping& mapping,
                const Matrix& embedding) {
  const Index leading = std::min(set.rows().count(), tile_size);
  if (embedding.rows == 0) {
    const SignRule rule(mapping.apply(context, set.rows().slice(0, leading)));
    return rule.signs(rule.power_sums(context, mapping, set.rows(), set.weights()));
  }
  const SignRule rule(as_eigen(embedding).topRows(leading));
  return rule.signs(rule.power_sums(context, as_eigen(embedding), set.weights()));
}

// The last step of a fit in memory: fixes the components' signs, and gives the model with the
// embedding of all the dataset's rows, if that is to be kept.
Embedded embed_and_orient(const Context& context, const TrainingSet& set, Model::State state,
                          Fitted& fitted, bool keep_embedding) {
  const Dataset& data = set.data();
  const bool all_rows = set.kept().empty();
  Matrix embedding = to_matrix(std::exchange(fitted.solution.embedding, {}));
  std::optional<Mapping> rounded;
  if (embedding.rows == 0 && fitted.embedding_allowance > 0) {
    rounded = rounded_within(context, state.mapping, set.rows(), fitted.embedding_allowance);
  }
  const Mapping& mapping = rounded ? *rounded : state.mapping;
  if (keep_embedding && all_rows && embedding.rows == 0) {
    embedding = embedding_of(context, mapping, set.rows());
  }
  const RowVec signs = signs_of(context, set, mapping, embedding);
  scale_components(state, signs);
  scale_columns(as_eigen(embedding), signs);
  add_atlases(context, set, state);

  // Rows of weight 0 took no part. They are embedded as new rows, and their rows of W are 0.
  if (!keep_embedding || !all_rows) embedding = {};
  if (keep_embedding && !all_rows) embedding = embedding_of(context, state.mapping, Rows(data.X));
  if (fitted.vectors_by_row && !all_rows) {
    state.eigenvectors =
        spread_rows(state.eigenvectors.rows > 0 ? state.eigenvectors : state.mapping.weights,
                    set.kept(), data.X.rows);
  }
  state.feature_names = data.feature_names;
  state.class_names = data.class_names;
  context.hand_over(state.report);
  return {Model(std::make_shared<Model::State>(std::move(state))), std::move(embedding)};
}

// One of the settings of a call.
struct PathEntry {
  Options options;
  std::unique_ptr<Formulation> method{};
  std::unique_ptr<Embedded> result{};
};

// With landmarks and an approximate graph, digits past single precision's would mean nothing.
Options options_to_solve(const PathEntry& entry) {
  Options options = entry.options;
  if (!options.tol && options.n_landmarks && entry.method->approximate()) {
    options.tol = default_tolerance(true);
  }
  return options;
}

// Settings that can be solved in one space.
struct SharedSpace {
  std::vector<PathEntry*> entries;
  SpaceMaker make_space{};
  double solves = 0;
};

bool can_share_space(const Options& a, const Options& b) {
  const auto key = [](const Options& o) {
    return std::tie(o.kernel.type, o.kernel.gamma, o.kernel.degree, o.kernel.coef0,
                    o.kernel.function, o.n_landmarks, o.max_memory, o.seed);
  };
  return key(a) == key(b);
}

std::vector<SharedSpace> plan(const Context& context, const TrainingSet& set,
                              std::vector<PathEntry>& entries) {
  std::vector<SharedSpace> groups;
  for (PathEntry& entry : entries) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const SharedSpace& other) {
      return can_share_space(other.entries[0]->options, entry.options);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->entries.push_back(&entry);
  }
  for (SharedSpace& group : groups) {
    Demand demand;
    demand.roomy = group.entries.size() > 1;
    Index count = 0;
    for (const PathEntry* entry : group.entries) {
      demand = either(demand, entry->method->demand());
      count = std::max(count, request_of(entry->options, false).count);
    }
    group.make_space = plan_space(context, set, options_to_solve(*group.entries[0]), demand, count);
    group.solves = demand.solves;
  }
  return groups;
}

void check_values(const Context& context, const TrainingSet& set,
                  const std::vector<PathEntry>& entries) {
  const Dataset& data = set.data();
  check_matrix(context, data.X, "X");
  if (data.landmarks.rows > 0) check_matrix(context, data.landmarks, "landmarks");
  const auto precomputed = [](const PathEntry& entry) {
    return entry.options.kernel.type == KernelType::precomputed;
  };
  if (std::any_of(entries.begin(), entries.end(), precomputed)) {
    check_symmetric(context, Rows(data.X), "the precomputed kernel X");
  }
  require(first_distinct_row(context, set.rows()).has_value(), "all ", set.rows().count(),
          " rows of X are equal, so there is nothing to embed");
}

std::unique_ptr<Space> build_space(const Context& context, const TrainingSet& set,
                                   const SharedSpace& group) {
  context.enter("prepare");
  std::unique_ptr<Space> space = group.make_space(
      with_gamma(context, set.rows(), group.entries[0]->options.kernel, set.weights()));
  warn_of_long_fit(context, set.rows().count(), group.solves * space->expected_seconds());
  return space;
}

std::vector<Embedded> fit_each(const Context& context, const Dataset& data,
                               const std::vector<Options>& settings, bool keep_embedding) {
  context.enter("check");
  require(!settings.empty(), "the path is empty: give at least one setting");
  TrainingSet set(context, data);
  check_feature_names(data.feature_names, data.X.cols);
  std::vector<PathEntry> entries;
  entries.reserve(settings.size());
  for (const Options& options : settings) {
    PathEntry& entry = entries.emplace_back(PathEntry{completed(options, data)});
    entry.method = formulate({context, set, entry.options});
  }
  const std::vector<SharedSpace> groups = plan(context, set, entries);
  check_values(context, set, entries);

  for (const SharedSpace& group : groups) {
    std::unique_ptr<Space> space;
    for (PathEntry* entry : group.entries) {
      warn_if_nothing_to_adapt(context, *entry->method);
      if (!space) space = build_space(context, set, group);
      Fitted fitted = solve(context, *entry->method, *space, options_to_solve(*entry),
                            set.rows().single_precision());
      if (entry == group.entries.back()) space.reset();
      context.enter("embed");
      Model::State state = finish(context, *entry->method, entry->options, fitted);
      entry->method.reset();
      entry->result = std::make_unique<Embedded>(
          embed_and_orient(context, set, std::move(state), fitted, keep_embedding));
    }
  }
  std::vector<Embedded> results;
  results.reserve(entries.size());
  for (PathEntry& entry : entries) results.push_back(std::move(*entry.result));
  return results;
}

std::vector<Embedded> fit_all(const Dataset& data, const std::vector<Options>& settings,
                              const Runtime& runtime, bool keep_embedding) {
  const Context context(runtime);
  const auto has_function = [](const Options& options) { return bool(options.kernel.function); };
  if (data.pseudo_labeler || std::any_of(settings.begin(), settings.end(), has_function)) {
    return fit_each(context, data, settings, keep_embedding);
  }
  return result_with_thread_pool(context,
                                 [&] { return fit_each(context, data, settings, keep_embedding); });
}

}  // namespace

Model fit(const Dataset& data, const Options& options, const Runtime& runtime) {
  return fit_all(data, {options}, runtime, false)[0].model;
}

Embedded fit_transform(const Dataset& data, const Options& options, const Runtime& runtime) {
  return std::move(fit_all(data, {options}, runtime, true)[0]);
}

std::vector<Model> fit_path(const Dataset& data, const std::vector<Options>& settings,
                            const Runtime& runtime) {
  std::vector<Model> models;
  for (const Embedded& result : fit_all(data, settings, runtime, false))
    models.push_back(result.model);
  return models;
}

}  // namespace tcakit
