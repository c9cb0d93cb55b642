// The predictors' ways in: from rows in this process, and from rows in chunks.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/check.h"
#include "base/input.h"
#include "base/parallel.h"
#include "model/state.h"
#include "predict/distinct.h"
#include "predict/memory.h"
#include "predict/problem.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit::prediction {
namespace {

PredictorInfo info_of(const Dataset& data, const PredictorOptions& options, bool classifies) {
  require(classifies ? data.targets.rows == 0 : data.classes.empty(),
          classifies ? "a classifier takes classes, not real targets"
                     : "a regressor takes real targets, not classes");
  require(data.landmarks.rows == 0 && data.graph.rows == 0 && data.covariates.rows == 0 &&
              !data.pseudo_labeler && data.target_domains.empty(),
          "a predictor takes no landmarks, graph, covariates, pseudo_labeler or target_domains");
  std::set<std::int32_t> domains(data.domains.begin(), data.domains.end());
  if (domains.empty()) domains.insert(0);
  return checked_info(options, classifies, {domains.begin(), domains.end()}, data.domain_names);
}

// Without names, the classes go by the numbers that they were given.
ClassNames class_names_of(TrainingSet& set) {
  if (set.labels().real() || !set.data().class_names.names.empty()) return set.data().class_names;
  ClassNames numbers{std::vector<std::string>(set.labels().width), ClassNames::Kind::integer};
  for (Index i = 0; i < set.rows().count(); ++i) {
    const std::int32_t code = set.labels().codes[i];
    if (code < 0 || !numbers.names[code].empty()) continue;
    numbers.names[code] = text(set.data().classes[set.kept().empty() ? i : set.kept()[i]]);
  }
  return numbers;
}

// Adds a regressor of these outputs, which have no answer yet, to one of all outputs.
void add_outputs(const Predictor& part, const std::vector<Index>& outputs, Predictor& whole) {
  const auto widened = [&](const Matrix& narrow) {
    Matrix wide(narrow.rows, whole.intercepts.cols);
    as_eigen(wide)(all, outputs) = as_eigen(narrow);
    return wide;
  };
  as_eigen(whole.intercepts) += as_eigen(widened(part.intercepts));
  for (Scorer scorer : part.scorers) {
    scorer.mapping.weights = widened(scorer.mapping.weights);
    whole.scorers.push_back(std::move(scorer));
  }
  whole.info.scaled_columns = whole.info.scaled_columns || part.info.scaled_columns;
  whole.columns = part.columns;
}

// Outputs that are labelled on the same rows are fitted together, so that each uses all its labels.
Model fit_population(const Context& context, Description description, Population population,
                     const std::vector<Summary>& targets, const Budget& budget, double held_bytes) {
  if (description.info.classifies) {
    Problem problem(context, std::move(description), std::move(population), budget, held_bytes);
    return classify(problem);
  }
  std::map<std::uint64_t, std::vector<Index>> sets;
  for (Index j = 0; j < length(targets); ++j) sets[targets[j].rows].push_back(j);
  Predictor whole;
  whole.info = description.info;
  whole.intercepts = Matrix(population.shape().n_domains + 1, length(targets));
  std::shared_ptr<Model::State> state;
  Phases phases;
  for (const auto& [rows, outputs] : sets) {
    description.means = description.deviations = RowVec(length(outputs));
    for (Index k = 0; k < length(outputs); ++k) {
      description.means(k) = targets[outputs[k]].mean;
      description.deviations(k) = targets[outputs[k]].deviation;
    }
    Problem problem(context, description, population.with_outputs(outputs), budget, held_bytes);
    const Model part = regress(problem);
    add_outputs(*state_of(part).predictor, outputs, whole);
    for (const auto& [phase, seconds] : part.report().seconds) add_time(phases, phase, seconds);
    state = std::make_shared<Model::State>(state_of(part));
  }
  state->report.seconds = std::move(phases);
  state->predictor = std::make_shared<const Predictor>(std::move(whole));
  return Model(std::move(state));
}

Model fit_rows(const Context& context, const Dataset& data, const PredictorOptions& options,
               bool classifies) {
  const PredictorInfo info = info_of(data, options, classifies);
  TrainingSet set(context, data);
  const Budget budget(options.max_memory);
  context.enter("rows");
  const Labels& labels = set.labels();
  check_matrix(context, data.X, "X");
  // What the fit needs is known once the rows are surveyed. If even that cannot be afforded, the
  // refusal names a budget that is sure to do.
  if (reading_bytes(set) > budget.bytes()) {
    const Index landmarks = std::min(options.n_landmarks, set.rows().count());
    budget.check(fit_bytes(context, set, landmarks), "fit on fewer rows");
  }
  Portion distinct(set, merge_copies(row_hashes(context, set), set.weights()));
  return fit_population(context, {info, data.feature_names, class_names_of(set), {}, {}},
                        {context, std::move(distinct)}, labels.summaries, budget,
                        reading_bytes(set));
}

Model fit_in_memory(const Dataset& data, const PredictorOptions& options, const Runtime& runtime,
                    bool classifies) {
  const Context context(runtime);
  return result_with_crew(context, [&] { return fit_rows(context, data, options, classifies); });
}

Model fit_on_chunks(const ChunkedDataset& data, const PredictorOptions& options,
                    const Runtime& runtime, bool classifies) {
  const Context context(runtime);
  require(classifies ? data.n_outputs == 0 && !data.class_names.names.empty() : data.n_outputs > 0,
          classifies ? "a classifier needs class_names, and no n_outputs"
                     : "a regressor needs n_outputs, the number of real targets");
  require(data.landmarks.rows == 0 && data.target_domains.empty(),
          "a predictor takes no landmarks or target_domains");
  const PredictorInfo info = checked_info(options, classifies, data.domains, data.domain_names);
  context.enter("rows");
  const Population population(context, data);
  return fit_population(context, {info, data.feature_names, data.class_names, {}, {}}, population,
                        population.chunk_shape().targets, Budget(options.max_memory), 0);
}

}  // namespace
}  // namespace tcakit::prediction

namespace tcakit {

Model fit_classifier(const Dataset& data, const PredictorOptions& options, const Runtime& runtime) {
  return prediction::fit_in_memory(data, options, runtime, true);
}

Model fit_regressor(const Dataset& data, const PredictorOptions& options, const Runtime& runtime) {
  return prediction::fit_in_memory(data, options, runtime, false);
}

Model fit_chunked_classifier(const ChunkedDataset& data, const PredictorOptions& options,
                             const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, true);
}

Model fit_chunked_regressor(const ChunkedDataset& data, const PredictorOptions& options,
                            const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, false);
}

}  // namespace tcakit
