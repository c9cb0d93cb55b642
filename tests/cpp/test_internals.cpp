#include "base/machine.h"
#include "base/parallel.h"
#include "kernel/tile_operator.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;

template <class T>
void check_product(void (*loop)(const simd::Product<T>&), Index rows, Index cols, Index depth,
                   bool a_transposed, bool b_transposed) {
  // Small integers, so that every sum is exact.
  const auto filled = [](Index size) {
    std::vector<T> values(size + 1);
    for (Index e = 0; e < size; ++e) values[e] = static_cast<T>(e * e % 11 - 5);
    return values;
  };
  const std::vector<T> a = filled(rows * depth + rows);
  const std::vector<T> b = filled(depth * cols + cols);
  std::vector<T> c(rows * cols, 1);
  const auto left =
      a_transposed ? simd::Strided<T>{a.data(), 1, rows} : simd::Strided<T>{a.data(), depth, 1};
  const auto right =
      b_transposed ? simd::Strided<T>{b.data(), 1, depth} : simd::Strided<T>{b.data(), cols, 1};
  loop({rows, cols, depth, left, right, c.data(), cols, -2, true, nullptr, 0});
  for (Index e = 0; e < rows * cols; ++e) {
    T sum = 1;
    for (Index k = 0; k < depth; ++k) {
      sum -= 2 * a[e / cols * left.row_stride + k * left.col_stride] *
             b[k * right.row_stride + e % cols * right.col_stride];
    }
    EXPECT(c[e] == sum);
  }
}

template <class T>
void check_products(const simd::TileLoops<T>& loops) {
  for (Index trial = 0; trial < 140; ++trial) {
    check_product(loops.product, 1 + trial % 19, 1 + trial % 70, trial * 37 % 140, trial % 2 == 0,
                  trial % 3 == 0);
  }
  for (const Index cols : {8, 16, 24}) {
    for (const bool transposed : {false, true}) {
      check_product(loops.tile_product, simd::tile_size, cols, simd::tile_size, transposed, false);
    }
  }
}

void products_of_every_shape() {
  for (const simd::Table* table : supported_tables()) {
    check_products(table->f64);
    check_products(table->f32);
  }
}

void eigenpairs_of_graded_and_degenerate_matrices() {
  const Context context{Runtime{}};
  for (const Index size : {1, 2, 9, 70}) {
    const Mat rows = as_eigen(Problem(size + 20, size).X);
    const Vec grades = (Vec::LinSpaced(size, 0, -25)).array().exp();
    const Mat gram = product(context, rows.transpose(), rows);
    const Mat graded = grades.asDiagonal() * gram * grades.asDiagonal();
    for (const Mat& a : {gram, graded, Mat(Mat::Ones(size, size)), Mat(Mat::Zero(size, size))}) {
      const EigenPairs pairs = largest_eigenpairs(context, a, size);
      const Mat images = product(context, a, pairs.vectors);
      EXPECT(product(context, pairs.vectors.transpose(), pairs.vectors).isIdentity(1e-12));
      EXPECT((images - pairs.vectors * pairs.values.asDiagonal()).norm() <= 1e-13 * a.norm());
    }
    // The determinant is right only if the smallest eigenvalues are.
    const auto log_determinant = [&](const Mat& a) {
      return largest_eigenpairs(context, a, size).values.array().log().sum();
    };
    EXPECT(std::abs(log_determinant(graded) - log_determinant(gram) -
                    2 * grades.array().log().sum()) < 1e-7);
  }
}

void a_few_eigenpairs_of_known_spectra() {
  const Context context{Runtime{}};
  constexpr Index size = 150;
  const Mat rows = as_eigen(Problem(size, size).X);
  const Mat turn =
      largest_eigenpairs(context, product(context, rows.transpose(), rows), size).vectors;
  const Vec slow = Vec::LinSpaced(size, 1, -3);
  const Vec fast = Vec::LinSpaced(size, 0, -40).array().exp();
  const Vec repeated = (Vec::LinSpaced(size, 0, -37).array().ceil()).exp();
  for (const Vec& values : {slow, fast, repeated}) {
    // A diagonal matrix has no couplings at all.
    for (const Mat& basis : {turn, Mat(Mat::Identity(size, size))}) {
      const Mat a = product(context, Mat(basis * values.asDiagonal()), basis.transpose());
      for (const Index count : {1, 3, 20, 75}) {
        const EigenPairs pairs = largest_eigenpairs(context, a, count);
        const Mat images = product(context, a, pairs.vectors);
        EXPECT((pairs.values - values.head(count)).norm() < 1e-13);
        EXPECT(product(context, pairs.vectors.transpose(), pairs.vectors).isIdentity(1e-12));
        EXPECT((images - pairs.vectors * pairs.values.asDiagonal()).norm() < 1e-13);
      }
    }
  }
}

void a_sweep_meets_each_tile_once_and_alone() {
  for (const int threads : {1, 2, 5}) {
    Runtime runtime;
    runtime.n_jobs = threads;
    const Context context(runtime);
    for (const Index panels : {1, 2, 7, 45}) {
      const TileSchedule schedule(context, panels);
      std::vector<std::atomic<int>> busy(panels);
      std::vector<int> by_slot(TileSchedule::tiles_for(panels));
      std::vector<int> by_place = by_slot;
      schedule.sweep(context, [&](const TileVisit& visit) {
        EXPECT(busy[visit.i]++ == 0 && (visit.i == visit.j || busy[visit.j]++ == 0));
        ++by_slot.at(visit.slot);
        ++by_place.at(TileSchedule::tiles_for(visit.i) + visit.j);
        busy[visit.i] = busy[visit.j] = 0;
      });
      EXPECT(by_slot == std::vector<int>(by_slot.size(), 1) && by_place == by_slot);
      EXPECT(throws<std::bad_alloc>("", [&] {
        schedule.sweep(context, [&](const TileVisit& visit) {
          if (visit.i == panels / 2) throw std::bad_alloc();
        });
      }));
    }
  }
}

// There are more threads than most machines have cores, so some come late or not at all.
void a_thread_pool_runs_each_task_once_and_passes_on_errors() {
  Runtime runtime;
  runtime.n_jobs = 7;
  const Context context(runtime);
  std::vector<Index> runs(9);
  with_thread_pool(context, [&] {
    for (Index loop = 0; loop < 3000; ++loop) {
      parallel_for(context, loop % 10, [&](Index task, int) { ++runs[task]; });
    }
  });
  for (Index task = 0; task < 9; ++task) EXPECT(runs[task] == 300 * (9 - task));
  const auto fail = [](Index task, int) {
    if (task == 5) throw std::bad_alloc();
  };
  EXPECT(throws<std::bad_alloc>(
      "", [&] { with_thread_pool(context, [&] { parallel_for(context, 9, fail); }); }));
}

}  // namespace

int main() {
  return run({{"products", products_of_every_shape},
              {"eigenpairs", eigenpairs_of_graded_and_degenerate_matrices},
              {"few eigenpairs", a_few_eigenpairs_of_known_spectra},
              {"thread pool", a_thread_pool_runs_each_task_once_and_passes_on_errors},
              {"sweep", a_sweep_meets_each_tile_once_and_alone}});
}
