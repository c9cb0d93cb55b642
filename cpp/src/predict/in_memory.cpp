// The predictors' fits on rows in this process.

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "base/input.h"
#include "base/parallel.h"
#include "predict/distinct.h"
#include "predict/memory.h"
#include "predict/problem.h"

namespace tcakit::prediction {
namespace {

PredictorInfo info_of(const Dataset& data, const PredictorOptions& options, bool classifies) {
  require(classifies ? data.targets.rows == 0 : data.classes.empty(),
          classifies ? "a classifier takes classes, not real targets"
                     : "a regressor takes real targets, not classes");
  require(data.landmarks.rows == 0 && data.graph.rows == 0 && data.covariates.rows == 0 &&
              !data.pseudo_labeler,
          "a predictor takes no landmarks, graph, covariates or pseudo_labeler");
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

Portion distinct_examples(const Context& context, TrainingSet& set) {
  DistinctRows distinct = distinct_rows(context, set);
  return {shape_of(set), set, std::move(distinct.places), distinct.weights};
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
  Problem problem(context,
                  {info, data.feature_names, class_names_of(set), labels.means, labels.deviations},
                  {context, distinct_examples(context, set)}, budget, reading_bytes(set));
  return classifies ? classify(problem) : regress(problem);
}

Model fit_in_memory(const Dataset& data, const PredictorOptions& options, const Runtime& runtime,
                    bool classifies) {
  const Context context(runtime);
  return result_with_crew(context, [&] { return fit_rows(context, data, options, classifies); });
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

}  // namespace tcakit
