// The public interface, through its own headers alone.

#include <algorithm>
#include <functional>
#include <future>
#include <set>
#include <thread>

#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;

void every_route_agrees() {
  const Problem problem(300, 6);
  const Options options = options_for(4);
  const Embedded stored = fit_transform(problem.dataset(), options);
  EXPECT(stored.model.report().route == "stored");
  EXPECT(distance(stored.model.transform(problem.X), stored.embedding) < 1e-10);

  Options tight = options;
  tight.kernel.gamma = stored.model.kernel().gamma;
  tight.max_memory = 1;
  try {
    fit(problem.dataset(), tight);
  } catch (const MemoryLimit& limit) {
    tight.max_memory = limit.bytes_needed();
  }
  const Embedded tiled = fit_transform(problem.dataset(), tight);
  EXPECT(tiled.model.report().route == "tiled");
  EXPECT(distance(tiled.embedding, stored.embedding) < 1e-5);

  Options approximate = options;
  approximate.n_landmarks = 300;
  EXPECT(distance(fit_transform(problem.dataset(), approximate).embedding, stored.embedding) <
         1e-5);

  Dataset data = problem.dataset();
  const SparseMatrix sparse = to_sparse(problem.X);
  data.X = sparse;
  EXPECT(distance(fit_transform(data, options).embedding, stored.embedding) < 1e-5);
}

void views_take_strides_and_floats() {
  const Problem problem(50, 3);
  const Embedded expected = fit_transform(problem.dataset(), options_for(2));
  std::vector<float> backwards(problem.X.values.rbegin(), problem.X.values.rend());
  Dataset data = problem.dataset();
  data.X = MatrixView(&backwards.back(), 50, 3, -3, -1);

  Matrix by_column(2, 50);
  fit(data, options_for(2)).transform(data.X, OutputView(by_column.values.data(), 50, 2, 1, 50));
  for (Index i = 0; i < 50; ++i)
    EXPECT(std::abs(by_column(1, i) - expected.embedding(i, 1)) < 1e-4);
}

void chunks_add_up() {
  const Problem problem(200, 5);
  Options options = options_for(3, Method::sstca);
  options.graph_weight = 0;
  options.n_landmarks = 200;
  const Chunks chunks(problem, {70, 130});
  const Model model = fit_chunked(chunks.dataset(), options);
  EXPECT(distance(model.transform(problem.X), fit_transform(problem.dataset(), options).embedding) <
         1e-7);
}

void each_phase_can_be_cancelled() {
  const Problem problem(260, 4);
  for (const Method method : {Method::sstca, Method::jda}) {
    Options options = options_for(2, method);
    options.max_iter = 2;
    std::set<std::string> phases;
    Runtime runtime;
    runtime.on_progress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
      phases.insert(progress.phase);
      return std::this_thread::get_id() == caller && progress.fraction >= 0 &&
             progress.fraction <= 1;
    };
    fit(problem.dataset(), options, runtime);
    const char* own_phase = method == Method::sstca ? "graph" : "pseudo-labels";
    const std::set<std::string> expected{"check", "prepare", own_phase, "shares", "solve", "embed"};
    EXPECT(phases == expected);
    for (const std::string& phase : phases) {
      runtime.on_progress = [&](const Progress& progress) { return progress.phase != phase; };
      EXPECT(throws<Cancelled>("cancelled", [&] { fit(problem.dataset(), options, runtime); }));
    }
  }
}

void errors_are_typed_and_warnings_are_delivered() {
  Problem problem(30, 2);
  Options options = options_for(5);
  options.kernel.type = KernelType::linear;
  std::string heard;
  Runtime runtime;
  runtime.on_warning = [&](const Warning& warning) { heard = warning.message; };
  const Model model = fit(problem.dataset(), options, runtime);
  EXPECT(model.n_components() == 2 && model.report().warnings.at(0).message == heard);

  Matrix out(30, 3);
  EXPECT(throws<InvalidArgument>("3 features", [&] { model.transform(out); }));
  EXPECT(
      throws<InvalidArgument>("out has shape", [&] { model.transform(problem.X, out.output()); }));
  SparseMatrix broken = to_sparse(problem.X);
  broken.columns[7] = 2;
  EXPECT(throws<InvalidArgument>("column 2 in row 3", [&] { model.transform(broken); }));
  EXPECT(throws<InvalidArgument>("shape (0, 0)", [] { fit(Dataset()); }));
  problem.X(29, 1) = NAN;
  EXPECT(throws<InvalidArgument>("NaN at row 29", [&] { fit(problem.dataset()); }));
  options.mu = 0;
  EXPECT(throws<InvalidArgument>("mu=0", [&] { fit(problem.dataset(), options); }));
}

void threads_share_a_model_and_leave_the_settings() {
  const Problem problem(200, 4);
  const int threads = config().threads;
  Runtime runtime;
  runtime.n_jobs = threads + 1;
  const Embedded fitted = fit_transform(problem.dataset(), options_for(3), runtime);
  EXPECT(config().threads == threads);

  std::vector<std::future<Matrix>> results;
  for (int i = 0; i < 2; ++i) {
    results.push_back(
        std::async(std::launch::async, [&] { return fitted.model.transform(problem.X); }));
    results.push_back(std::async(std::launch::async, [&] {
      return fit_transform(problem.dataset(), options_for(3)).embedding;
    }));
  }
  for (auto& result : results) EXPECT(distance(result.get(), fitted.embedding) < 1e-5);
}

}  // namespace

int main() {
  return run({{"routes", every_route_agrees},
              {"views", views_take_strides_and_floats},
              {"chunks", chunks_add_up},
              {"cancel", each_phase_can_be_cancelled},
              {"errors", errors_are_typed_and_warnings_are_delivered},
              {"threads", threads_share_a_model_and_leave_the_settings}});
}
