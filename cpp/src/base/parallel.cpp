#include "base/parallel.h"

#include <atomic>
#include <exception>
#include <utility>
#include <vector>

#include "base/crew.h"
#include "base/team.h"

namespace tcakit {
namespace {

// The crew that stands ready for this thread's next loop, and the call that it belongs to.
struct Ready {
  const Context* context = nullptr;
  Crew* crew = nullptr;
};
thread_local Ready ready;

void share(const Context& context, const std::function<void(int)>& work) {
  if (ready.context != &context) {
    // Always the whole team: libgomp ends and restarts threads whenever the size changes.
    run_team(context.team(), work);
    return;
  }
  const Ready taken = std::exchange(ready, {});
  taken.crew->share(work);
  ready = taken;
}

}  // namespace

void with_crew(const Context& context, const std::function<void()>& body) {
  if (context.threads() == 1 || ready.context == &context) {
    body();
    return;
  }
  Crew crew;
  std::exception_ptr failure;
  run_team(context.team(), [&](int worker) {
    if (worker > 0) {
      crew.serve(worker);
      return;
    }
    const Ready outer = std::exchange(ready, {&context, &crew});
    try {
      body();
    } catch (...) {
      failure = std::current_exception();
    }
    ready = outer;
    crew.dismiss();
  });
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(const Context& context, Index count, const std::function<void(Index, int)>& body,
                  Order order) {
  if (count <= 1 || context.threads() == 1) {
    for (Index task = 0; task < count; ++task) {
      context.poll();
      body(task, 0);
    }
    return;
  }
  struct alignas(64) Stretch {
    std::atomic<Index> taken{0};
  };
  const Index parts = order == Order::ascending ? 1 : context.threads();
  std::vector<Stretch> stretches(parts);
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  share(context, [&](int worker) {
    // A thread's first use of exceptions allocates, and glibc aborts if that fails. So it is made
    // now, and not by the throw of a std::bad_alloc.
    static_cast<void>(std::current_exception());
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
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tcakit
