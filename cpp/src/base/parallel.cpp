#include "base/parallel.h"

#include <atomic>
#include <exception>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace tcakit {

void parallel_for(const Context& context, Index count, const std::function<void(Index, int)>& body,
                  [[maybe_unused]] Order order) {
  if (count <= 1 || context.threads() == 1) {
    for (Index task = 0; task < count; ++task) {
      context.poll();
      body(task, 0);
    }
    return;
  }
#ifdef _OPENMP
  struct alignas(64) Stretch {
    std::atomic<Index> taken{0};
  };
  const Index parts = order == Order::ascending ? 1 : context.threads();
  std::vector<Stretch> stretches(parts);
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  // Always the whole team: libgomp ends and restarts threads whenever the size changes.
#pragma omp parallel num_threads(context.threads())
  {
    const int worker = omp_get_thread_num();
    // An exception must not leave an OpenMP region.
    try {
      for (Index visited = 0; visited < parts && !failed;) {
        if (worker == 0) context.poll();
        const Index part = (worker + visited) % parts;
        const Index task = part * count / parts + stretches[part].taken++;
        if (task < (part + 1) * count / parts) {
          body(task, worker);
        } else {
          ++visited;
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
#endif
}

}  // namespace tcakit
