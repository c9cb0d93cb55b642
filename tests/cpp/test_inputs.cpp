// Raw tables, weights, covariates, own kernels and paths, through the public headers alone.

#include <algorithm>

#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;

void raw_columns_keep_every_component() {
  const std::vector<double> homes{310e3, 58e3,  41,    150e3, 45e3,  29,    420e3, 91e3,
                                  52,    275e3, 39e3,  35,    505e3, 70e3,  47,    390e3,
                                  99e3,  58,    210e3, 61e3,  33,    330e3, 84e3,  61};
  const std::vector<std::int32_t> domains{1, 1, 1, 1, -1, -1, -1, -1};
  const std::vector<double> expected{1.07431046e21, 3.82796092e6, 7.8737074};
  Dataset data;
  data.X = MatrixView(homes.data(), 8, 3);
  data.domains = domains;
  Options options = options_for(3);
  options.kernel.type = KernelType::linear;
  const std::vector<std::int32_t> codes{1, 1, 1, 1, 0, 0, 0, 0};
  ChunkedDataset chunk;
  chunk.n_features = 3;
  chunk.domains = {-1, 1};
  chunk.landmarks = data.X;
  chunk.ask = [&](const Question& question) {
    return answer(question, {data.X, codes, {}, {}}, 0);
  };
  for (const Model& model : {fit(data, options), fit_chunked(chunk, options)}) {
    EXPECT(model.n_components() == 3 && model.report().warnings.empty());
    for (int j = 0; j < 3; ++j) EXPECT(std::abs(model.eigenvalues()[j] / expected[j] - 1) < 1e-7);
  }
}

void weights_are_copies() {
  const Problem problem(90, 4);
  Problem copies(0, 4);
  std::vector<double> weights;
  for (Index i = 0; i < 90; ++i) {
    weights.push_back(static_cast<double>(i % 4));
    for (Index copy = 0; copy < i % 4; ++copy, ++copies.X.rows) {
      for (Index j = 0; j < 4; ++j) copies.X.values.push_back(problem.X(i, j));
      copies.domains.push_back(problem.domains[i]);
      copies.classes.push_back(problem.classes[i]);
    }
  }
  Dataset data = problem.dataset();
  data.weights = weights;
  for (const Method method :
       {Method::tca, Method::sstca, Method::jda, Method::mida, Method::local_tca}) {
    const Options options = options_for(3, method);
    const Matrix expected = fit(copies.dataset(), options).transform(problem.X);
    EXPECT(distance(fit_transform(data, options).embedding, expected) < 1e-6);
  }
  weights[5] = -1;
  EXPECT(throws<InvalidArgument>("-1 on row 5", [&] { fit(data); }));
  std::fill(weights.begin(), weights.end(), 0);
  EXPECT(throws<InvalidArgument>("zero on every row", [&] { fit(data); }));
}

void mida_removes_a_covariate() {
  const Problem problem(200, 4);
  Matrix time(200, 1);
  for (Index i = 0; i < 200; ++i) time(i, 0) = 1e4 * problem.X(i, 0);
  Dataset data;
  data.X = problem.X;
  data.covariates = time;
  Options options = options_for(1, Method::mida);
  options.mu = 1e-9;  // so that the ridge is nothing beside the dependence
  const Matrix Z = fit_transform(data, options).embedding;
  const auto linear = [](const Matrix& a, const Matrix& b) {
    return hsic(a, b, {KernelType::linear, {}}, {KernelType::linear, {}});
  };
  EXPECT(linear(Z, time) < 1e-12 * std::sqrt(linear(Z, Z) * linear(time, time)));
}

void a_function_is_the_named_kernel() {
  const Problem problem(600, 5);
  for (const bool approximate : {false, true}) {
    Dataset data = problem.dataset();
    if (approximate) data.landmarks = MatrixView(problem.X.values.data(), 40, 5);
    Options named = options_for(3);
    named.kernel.gamma = 0.2;
    Options own = options_for(3);
    own.kernel.function = [&](const MatrixView& A, const MatrixView& B) {
      return kernel_matrix(A, B, named.kernel);
    };
    const Model model = fit(data, own);
    EXPECT(distance(model.transform(problem.X), fit_transform(data, named).embedding) < 1e-5);

    EXPECT(throws<InvalidArgument>("to_bytes_without_function", [&] { model.to_bytes(); }));
    const std::string bytes = model.to_bytes_without_function();
    EXPECT(throws<FormatError>("without its kernel function", [&] { Model::from_bytes(bytes); }));
    EXPECT(Model::from_bytes(bytes, own.kernel.function).transform(problem.X).values ==
           model.transform(problem.X).values);

    own.kernel.function = [](const MatrixView&, const MatrixView&) { return Matrix(1, 1); };
    EXPECT(throws<InvalidArgument>("gave shape (1, 1)", [&] { fit(data, own); }));
  }
}

void a_path_keeps_its_order() {
  const Problem problem(450, 5);
  std::vector<Options> settings(4, options_for(3));
  settings[1].kernel.type = KernelType::linear;
  settings[2].mu = 100;
  settings[2].n_components = 6;
  settings[3].method = Method::sstca;
  const std::vector<Model> models = fit_path(problem.dataset(), settings);
  for (std::size_t s = 0; s < settings.size(); ++s) {
    EXPECT(distance(models.at(s).transform(problem.X),
                    fit_transform(problem.dataset(), settings[s]).embedding) < 1e-5);
  }
  EXPECT(throws<InvalidArgument>("path is empty", [&] { fit_path(problem.dataset(), {}); }));
}

}  // namespace

int main() {
  return run({{"raw columns", raw_columns_keep_every_component},
              {"weights", weights_are_copies},
              {"covariates", mida_removes_a_covariate},
              {"function", a_function_is_the_named_kernel},
              {"path", a_path_keeps_its_order}});
}
