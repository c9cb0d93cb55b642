// Times each routine that the core writes out beside the library call that could replace it, on one
// thread. Configure with -DTCAKIT_BENCH=ON, and run the program `plumbing`.

#include <algorithm>
#include <iostream>

#include "base/random.h"
#include "kernel/gamma.h"
#include "linalg/multiply.h"
// After the project's headers, as base/matrix.h requires.
#include <Eigen/SparseCore>

namespace {

using namespace tcakit;

template <class Work>
double best_milliseconds(const Work& work) {
  double best = HUGE_VAL;
  for (int trial = 0; trial < 15; ++trial) {
    const Clock::time_point start = Clock::now();
    work();
    best = std::min(best, 1e3 * seconds_since(start));
  }
  return best;
}

// As many distances as the default gamma is chosen from.
bool time_median(const Context& context) {
  Random random(0);
  std::vector<double> distances(1000 * 999 / 2);
  for (double& distance : distances) distance = 2 + random.symmetric();
  double ours = 0;
  std::vector<double> copy;
  const auto middle = static_cast<Index>(distances.size() / 2);
  std::cout << "median: " << best_milliseconds([&] { ours = middle_values(context, distances)[1]; })
            << " ms; std::nth_element: " << best_milliseconds([&] {
                 copy = distances;
                 std::nth_element(copy.begin(), copy.begin() + middle, copy.end());
               })
            << " ms\n";
  return ours == copy[middle];
}

// Rows like tf-idf documents, times one block of the solver.
bool time_sparse_product(const Context& context) {
  constexpr Index rows = 20'000;
  constexpr Index stored = 80;
  constexpr Index gap = 375;
  Random random(0);
  SparseMatrix a{rows, stored * gap, {0}, {}, {}};
  for (Index e = 0; e < rows * stored; ++e) {
    a.columns.push_back(e % stored * gap + random.below(gap));
    a.values.push_back(random.symmetric());
    if (e % stored == stored - 1) a.offsets.push_back(e + 1);
  }
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>> mapped(
      a.rows, a.cols, length(a.values), a.offsets.data(), a.columns.data(), a.values.data());
  const Mat block = Mat::Random(a.cols, 16);
  Mat ours(rows, 16);
  Mat theirs(rows, 16);
  std::cout << "sparse product: " << best_milliseconds([&] { multiply(context, a, block, ours); })
            << " ms; Eigen: " << best_milliseconds([&] { theirs.noalias() = mapped * block; })
            << " ms\n";
  return ours.isApprox(theirs);
}

}  // namespace

int main() try {
  const Context context = Context(Runtime{}).serial();
  return time_median(context) && time_sparse_product(context) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
