#include "base/parallel.h"

#include <atomic>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace tcakit {

void parallel_for(const Context& context, Index count,
                  const std::function<void(Index, int)>& body) {
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  // An exception must not leave an OpenMP region.
  const auto work = [&](int worker) noexcept {
    try {
      while (!failed) {
        if (worker == 0) context.poll();
        const Index task = next++;
        if (task >= count) return;
        body(task, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  if (count <= 1 || context.threads() == 1) {
    work(0);
  } else {
#ifdef _OPENMP
    // Always the whole team: libgomp ends and restarts threads whenever the size changes.
#pragma omp parallel num_threads(context.threads())
    work(omp_get_thread_num());
#endif
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tcakit
