#include "tcakit/fit.h"

#include <algorithm>

#include "base/check.h"
#include "base/forecast.h"
#include "base/input.h"
#include "base/parallel.h"
#include "kernel/gamma.h"
#include "model/driver.h"
#include "model/embedding.h"
#include "model/settings.h"
#include "space/plan.h"

namespace tcakit {
namespace {

// One of the settings of a call.
struct Job {
  Options options;
  std::unique_ptr<Formulation> method{};
  std::unique_ptr<Embedded> result{};
};

// With landmarks and an approximate graph, digits past single precision's would mean nothing.
Options options_to_solve(const Job& job) {
  Options options = job.options;
  if (!options.tol && options.n_landmarks && job.method->approximate()) {
    options.tol = default_tolerance(true);
  }
  return options;
}

// Settings that can be solved in one space.
struct Group {
  std::vector<Job*> jobs;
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

std::vector<Group> plan(const Context& context, const TrainingSet& set, std::vector<Job>& jobs) {
  std::vector<Group> groups;
  for (Job& job : jobs) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& other) {
      return can_share_space(other.jobs[0]->options, job.options);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->jobs.push_back(&job);
  }
  for (Group& group : groups) {
    Demand demand;
    demand.roomy = group.jobs.size() > 1;
    Index count = 0;
    for (const Job* job : group.jobs) {
      demand = either(demand, job->method->demand());
      count = std::max(count, request_of(job->options, false).count);
    }
    group.make_space = plan_space(context, set, options_to_solve(*group.jobs[0]), demand, count);
    group.solves = demand.solves;
  }
  return groups;
}

void check_values(const Context& context, const TrainingSet& set, const std::vector<Job>& jobs) {
  const Dataset& data = set.data();
  check_matrix(context, data.X, "X");
  if (data.landmarks.rows > 0) check_matrix(context, data.landmarks, "landmarks");
  const auto precomputed = [](const Job& job) {
    return job.options.kernel.type == KernelType::precomputed;
  };
  if (std::any_of(jobs.begin(), jobs.end(), precomputed)) {
    check_symmetric(context, Rows(data.X), "the precomputed kernel X");
  }
  require(first_distinct_row(context, set.rows()).has_value(), "all ", set.rows().count(),
          " rows of X are equal, so there is nothing to embed");
}

std::unique_ptr<Space> build_space(const Context& context, const TrainingSet& set,
                                   const Group& group) {
  context.enter("prepare");
  std::unique_ptr<Space> space = group.make_space(
      with_gamma(context, set.rows(), group.jobs[0]->options.kernel, set.weights()));
  warn_of_long_fit(context, set.rows().count(), group.solves * space->expected_seconds());
  return space;
}

std::vector<Embedded> fit_each(const Context& context, const Dataset& data,
                               const std::vector<Options>& settings, bool keep_embedding) {
  context.enter("check");
  require(!settings.empty(), "the path is empty: give at least one setting");
  TrainingSet set(context, data);
  check_feature_names(data.feature_names, data.X.cols);
  std::vector<Job> jobs;
  jobs.reserve(settings.size());
  for (const Options& options : settings) {
    Job& job = jobs.emplace_back(Job{completed(options, data)});
    job.method = formulate({context, set, job.options});
  }
  const std::vector<Group> groups = plan(context, set, jobs);
  check_values(context, set, jobs);

  for (const Group& group : groups) {
    std::unique_ptr<Space> space;
    for (Job* job : group.jobs) {
      warn_if_nothing_to_adapt(context, *job->method);
      if (!space) space = build_space(context, set, group);
      Fitted fitted = solve(context, *job->method, *space, options_to_solve(*job),
                            set.rows().single_precision());
      if (job == group.jobs.back()) space.reset();
      context.enter("embed");
      Model::State state = finish(context, *job->method, job->options, fitted);
      job->method.reset();
      job->result = std::make_unique<Embedded>(
          embed_and_orient(context, set, std::move(state), fitted, keep_embedding));
    }
  }
  std::vector<Embedded> results;
  results.reserve(jobs.size());
  for (Job& job : jobs) results.push_back(std::move(*job.result));
  return results;
}

std::vector<Embedded> fit_all(const Dataset& data, const std::vector<Options>& settings,
                              const Runtime& runtime, bool keep_embedding) {
  const Context context(runtime);
  const auto has_function = [](const Options& options) { return bool(options.kernel.function); };
  if (data.pseudo_labeler || std::any_of(settings.begin(), settings.end(), has_function)) {
    return fit_each(context, data, settings, keep_embedding);
  }
  return result_with_crew(context,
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
