// Classifiers and regressors through the public headers.

#include <algorithm>
#include <set>

#include "testing.h"

namespace {

using namespace tcakit;
using testing::Problem;
using testing::throws;

void classes_keep_their_numbers() {
  Problem problem(300, 9);
  for (std::int32_t& label : problem.classes) label = 10 * label - 1;
  const Model model = fit_classifier(problem.dataset());
  EXPECT(model.class_names().names == std::vector<std::string>{"-1", "9", "19"});
  EXPECT(model.predictor()->domains == std::vector<std::int32_t>{-1, 1});
  const Prediction answer = model.predict(problem.X, problem.domains);
  Index right = 0;
  for (Index i = 0; i < problem.X.rows; ++i) {
    right += answer.classes[i] == i % 3 ? 1 : 0;
    const Matrix& p = answer.probabilities;
    EXPECT(std::abs(p(i, 0) + p(i, 1) + p(i, 2) - 1) < 1e-12);
  }
  EXPECT(right > 270);
}

Matrix sums_and_differences(const Matrix& X) {
  Matrix y(X.rows, 2);
  for (Index i = 0; i < X.rows; ++i) {
    y(i, 0) = X(i, 0) + X(i, 1);
    y(i, 1) = 100 + X(i, 2) - X(i, 3);
  }
  return y;
}

Dataset with_targets(const Problem& problem, const Matrix& y) {
  Dataset data = problem.dataset();
  data.classes = {};
  data.targets = y;
  return data;
}

void a_linear_function_is_recovered() {
  const Problem problem(200, 5);
  const Matrix y = sums_and_differences(problem.X);
  const Prediction answer = fit_regressor(with_targets(problem, y)).predict(problem.X);
  EXPECT(answer.classes.empty() && answer.probabilities.rows == 0);
  for (std::size_t k = 0; k < y.values.size(); ++k) {
    EXPECT(std::abs(answer.values.values[k] - y.values[k]) < 1e-5);
  }
}

void bytes_give_the_same_answers() {
  const Problem problem(150, 6);
  const Matrix y = sums_and_differences(problem.X);
  for (const Model& model :
       {fit_classifier(problem.dataset()), fit_regressor(with_targets(problem, y))}) {
    const Model copy = Model::from_bytes(model.to_bytes());
    EXPECT(copy.to_bytes() == model.to_bytes());
    EXPECT(copy.predict(problem.X, problem.domains).values.values ==
           model.predict(problem.X, problem.domains).values.values);
  }
}

void misuse_names_its_cause() {
  const Problem problem(60, 4);
  const Dataset data = problem.dataset();
  const Model model = fit_classifier(data);
  const auto refused = [](const char* words, const auto& call) {
    return throws<InvalidArgument>(words, call);
  };
  EXPECT(refused("call predict", [&] { model.transform(problem.X); }));
  EXPECT(refused("cannot predict", [&] { fit(data).predict(problem.X); }));
  EXPECT(refused("expecting 4", [&] { model.predict(Matrix(2, 3)); }));
  EXPECT(refused("has 1 entries", [&] { model.predict(problem.X, std::vector<std::int32_t>{1}); }));
  EXPECT(refused("no source", [&] { model.predict(Matrix(1, 4), std::vector<std::int32_t>{7}); }));
  EXPECT(refused("not classes", [&] { fit_regressor(data); }));
  PredictorOptions options;
  options.class_weights = {1, 2};
  EXPECT(refused("3 classes", [&] { fit_classifier(data, options); }));
  options = {};
  options.max_memory = 1000;
  EXPECT(throws<MemoryLimit>("max_memory", [&] { fit_classifier(data, options); }));
}

void every_phase_can_be_cancelled() {
  const Problem problem(90, 4);
  std::set<std::string> phases;
  Runtime runtime;
  runtime.on_progress = [&](const Progress& progress) {
    phases.insert(progress.phase);
    return true;
  };
  fit_classifier(problem.dataset(), {}, runtime);
  EXPECT(phases.count("features") == 1 && phases.count("pseudo-labels") == 1);
  for (const std::string& phase : phases) {
    runtime.on_progress = [&](const Progress& progress) { return progress.phase != phase; };
    EXPECT(throws<Cancelled>("cancelled", [&] { fit_classifier(problem.dataset(), {}, runtime); }));
  }
}

void a_fit_without_a_target_warns() {
  Problem problem(60, 3);
  const auto warns = [&] {
    const std::vector<Warning> warnings = fit_classifier(problem.dataset()).report().warnings;
    return warnings.size() == 1 &&
           warnings[0].message.find("nothing is adapted") != std::string::npos;
  };
  EXPECT(!warns());
  for (std::int32_t& domain : problem.domains) domain += 2;
  EXPECT(warns());
  problem.domains.assign(60, 4);
  EXPECT(warns());
}

void chunks_give_the_model_of_one_process() {
  const Problem problem(300, 9);
  const testing::Chunks chunks(problem, {1, 199, 100});
  ChunkedDataset data = chunks.dataset();
  PredictorOptions options;
  options.n_landmarks = 20;
  EXPECT(testing::distance(fit_chunked_classifier(data, options).predict(problem.X).values,
                           fit_classifier(problem.dataset(), options).predict(problem.X).values) <
         1e-9);

  data.ask = [&](const Question& question) { return chunks.dataset().ask(question).substr(0, 20); };
  EXPECT(throws<InvalidArgument>("cut short", [&] { fit_chunked_classifier(data, options); }));
  EXPECT(throws<InvalidArgument>("needs n_outputs", [&] { fit_chunked_regressor(data); }));
}

}  // namespace

int main() {
  return testing::run({
      {"classes keep their numbers", classes_keep_their_numbers},
      {"a linear function is recovered", a_linear_function_is_recovered},
      {"bytes give the same answers", bytes_give_the_same_answers},
      {"misuse names its cause", misuse_names_its_cause},
      {"every phase can be cancelled", every_phase_can_be_cancelled},
      {"a fit without a target warns", a_fit_without_a_target_warns},
      {"chunks give the model of one process", chunks_give_the_model_of_one_process},
  });
}
