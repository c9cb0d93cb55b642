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

void a_loaded_source_adapts_as_a_joint_fit_does() {
  const Problem problem(240, 5);
  Matrix source(0, 5), target(0, 5);
  std::vector<std::int32_t> classes;
  for (Index i = 0; i < problem.X.rows; ++i) {
    Matrix& own = problem.domains[i] < 0 ? target : source;
    for (Index j = 0; j < 5; ++j) own.values.push_back(problem.X(i, j));
    ++own.rows;
    if (&own == &source) classes.push_back(problem.classes[i]);
  }
  Dataset data;
  data.X = source;
  data.classes = classes;
  const Model base = fit_classifier(data);
  EXPECT(base.report().warnings.empty() && base.report().adaptation == 0.0);
  const Model site = Model::from_bytes(base.to_bytes()).for_domain(target);
  const Matrix found = site.predict(target).probabilities;
  const Matrix expected = fit_classifier(problem.dataset()).predict(target).probabilities;
  for (std::size_t k = 0; k < found.values.size(); ++k) {
    EXPECT(std::abs(found.values[k] - expected.values[k]) < 1e-7);
  }
  EXPECT(throws<InvalidArgument>("4 features", [&] { (void)base.for_domain(Matrix(9, 4)); }));
}

void a_new_domain_is_told_its_shift() {
  const Problem problem(240, 5);
  const Model base = fit_classifier(problem.dataset());
  Matrix target = problem.X;
  for (double& x : target.values) x += 5;
  NewDomain known;
  for (const Shift shift : {Shift::measurement, Shift::population}) {
    known.shift = shift;
    const Model site = Model::from_bytes(base.for_domain(target, known).to_bytes());
    EXPECT(site.predictor()->options.shift == shift);
    EXPECT(site.report().hypotheses.at(0).name == "unadapted");
    EXPECT((site.report().adaptation > 0.9) == (shift == Shift::measurement));
  }
}

void a_far_row_is_novel_to_a_loaded_model() {
  const Problem problem(300, 9);
  const Model model = Model::from_bytes(fit_classifier(problem.dataset()).to_bytes());
  Matrix rows = problem.X;
  for (Index j = 0; j < rows.cols; ++j) rows(0, j) += 50;
  const std::vector<double> novelty = model.novelty(rows, problem.domains);
  EXPECT(novelty[0] > 0.99 && novelty[0] < 1);
  EXPECT(std::count_if(novelty.begin(), novelty.end(), [](double x) { return x > 0.95; }) < 30);
  EXPECT(throws<InvalidArgument>("4 features", [&] { (void)model.novelty(Matrix(9, 4)); }));
}

void raw_records_become_positions_and_nan() {
  const std::string ash = "ash", elm = "elm";
  const CodedTable table = to_table({{1.5, elm}, {RawValue(), ash}, {2.0, RawValue()}});
  EXPECT(table.levels.size() == 1 && table.levels.at(1) == std::vector{ash, elm});
  EXPECT(table.X(0, 0) == 1.5 && table.X(0, 1) == 1 && table.X(1, 1) == 0);
  EXPECT(std::isnan(table.X(1, 0)) && std::isnan(table.X(2, 1)));
  EXPECT(throws<InvalidArgument>("record 1", [&] { (void)to_table({{1.0, ash}, {1.0}}); }));
}

void records_are_encoded_in_any_spelling() {
  const std::vector<std::string> plans{"01", "Plus", "Zürich"};
  std::vector<RawRecord> records;
  std::vector<std::int32_t> classes;
  for (int i = 0; i < 60; ++i) {
    records.push_back({std::sin(i), plans[i % 3], RawValue()});
    classes.push_back(i % 3);
  }
  const CodedTable table = to_table(records);
  Dataset data;
  data.X = table.X;
  data.levels = table.levels;
  data.classes = classes;
  const Model model = Model::from_bytes(fit_classifier(data).to_bytes());
  const auto with_plan = [](const RawValue& plan) {
    return RawRecord{0.0, plan, std::string("?")};
  };
  const Matrix X = model.encode({with_plan(1.0), with_plan(std::string(" plus\t")),
                                 with_plan(std::string("ZÜRICH")), with_plan(std::string("1")),
                                 with_plan(std::string(" "))});
  EXPECT(X(0, 1) == 0 && X(1, 1) == 1 && X(2, 1) == 2 && X(3, 1) == -1);
  EXPECT(std::isnan(X(4, 1)) && std::isnan(X(0, 2)));
  for (int i = 0; i < 60; ++i) records[i][1] = std::string(i % 2 == 0 ? "B" : "P+");
  EXPECT(throws<InvalidArgument>("'B' and 'P+'", [&] { (void)model.encode(records); }));
  records[0][0] = std::string("?");
  EXPECT(throws<InvalidArgument>("column 0 mixes", [&] { (void)to_table(records); }));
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

void a_loaded_corrector_undoes_an_offset_and_a_gain() {
  const Problem problem(300, 3);
  Dataset source;
  source.X = problem.X;
  const Model fix = Model::from_bytes(fit_corrector(source).to_bytes());
  Matrix measured = problem.X;
  for (double& x : measured.values) x = 2.54 * x + 10;
  const Model site = fix.for_domain(measured);
  EXPECT(std::abs(site.corrector()->gains(0, 1) - 2.54) < 1e-9);
  EXPECT(testing::distance(site.correct(measured), problem.X) < 1e-9);
  EXPECT(throws<InvalidArgument>("call correct", [&] { (void)site.transform(measured); }));
}

}  // namespace

int main() {
  return testing::run({
      {"classes keep their numbers", classes_keep_their_numbers},
      {"a linear function is recovered", a_linear_function_is_recovered},
      {"bytes give the same answers", bytes_give_the_same_answers},
      {"misuse names its cause", misuse_names_its_cause},
      {"every phase can be cancelled", every_phase_can_be_cancelled},
      {"a loaded source adapts as a joint fit does", a_loaded_source_adapts_as_a_joint_fit_does},
      {"a new domain is told its shift", a_new_domain_is_told_its_shift},
      {"a far row is novel to a loaded model", a_far_row_is_novel_to_a_loaded_model},
      {"raw records become positions and NaN", raw_records_become_positions_and_nan},
      {"records are encoded in any spelling", records_are_encoded_in_any_spelling},
      {"chunks give the model of one process", chunks_give_the_model_of_one_process},
      {"a corrector undoes an offset and a gain", a_loaded_corrector_undoes_an_offset_and_a_gain},
  });
}
