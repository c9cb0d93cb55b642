// The time that transform and predict take for one row, as in a server. It uses only the public
// interface. Configure with -DTCAKIT_BENCH=ON, and run the program `latency`.

#include <tcakit/tcakit.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>

namespace {

using namespace tcakit;

constexpr Index rows = 10'000;
constexpr Index features = 64;
constexpr Index classes = 10;
constexpr Index calls = 2000;

// Ten Gaussian clusters. The second half of the rows is the target: shifted, and unlabelled.
struct Clusters {
  Clusters() {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): every run is to time the same models.
    std::mt19937 random(0);
    std::normal_distribution<double> normal;
    std::vector<double> centres(classes * features);
    for (double& value : centres) value = normal(random);
    for (Index i = 0; i < rows; ++i) {
      const bool target = i >= rows / 2;
      domains.push_back(target ? -1 : 1);
      labels.push_back(target ? -1 : static_cast<std::int32_t>(i % classes));
      for (Index j = 0; j < features; ++j) {
        X(i, j) = normal(random) + centres[i % classes * features + j] + (target ? 0.5 : 0);
      }
    }
  }

  Matrix X{rows, features};
  std::vector<std::int32_t> domains, labels;
};

template <class Call>
void report(const char* name, const Matrix& X, const Call& call) {
  std::vector<double> times;
  for (Index i = 0; i < calls; ++i) {
    const auto start = std::chrono::steady_clock::now();
    call(MatrixView(&X.values[i * features], 1, features));
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::sort(times.begin(), times.end());
  std::cout << name << ": median " << times[calls / 2] << " us, 99th percentile "
            << times[calls * 99 / 100] << " us\n";
}

void run() {
  const Clusters clusters;
  Dataset data;
  data.X = clusters.X;
  data.domains = clusters.domains;
  const auto time_transform = [&](const char* name, const Options& options) {
    const Model model = fit(data, options);
    report(name, clusters.X, [&](const MatrixView& row) { model.transform(row); });
  };
  Options options;
  time_transform("transform, exact on 10,000 rows", options);
  options.n_landmarks = 1024;
  time_transform("transform, 1,024 landmarks", options);
  options.kernel.type = KernelType::linear;
  time_transform("transform, linear kernel", options);

  data.classes = clusters.labels;
  const Model classifier = fit_classifier(data);
  report("predict, 10 classes", clusters.X,
         [&](const MatrixView& row) { classifier.predict(row); });
}

}  // namespace

int main() try {
  run();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
