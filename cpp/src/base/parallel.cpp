#include "base/parallel.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace tcakit {
namespace {

// An OpenMP region ends only when every thread has come to its end, so a thread that the system has
// put aside holds up all the others. A fit has hundreds of short loops, and on busy cores it would
// wait at each one. So the whole fit is one region, in which the caller offers each loop to the
// other threads. It waits only for those that took up the offer.

// How long a thread stays awake for what it awaits. Most gaps between loops, and most tasks, are
// shorter than this, and waking a thread takes a tenth of it.
constexpr std::chrono::microseconds stay_awake{500};

// A thread that yields and is not back after this long shares its core with other work.
constexpr std::chrono::microseconds crowded_delay{1000};
// It then stays away for this long. The system can spread the threads that do have work, and the
// caller is not left waiting for a task that was cut off halfway.
constexpr std::chrono::milliseconds stay_away{30};

// Calls pause() until done(), or until it is time to sleep. Returns whether it is done.
template <class Done, class Pause>
bool wait_awake(const Done& done, const Pause& pause) {
  const auto until = std::chrono::steady_clock::now() + stay_awake;
  while (!done()) {
    if (std::chrono::steady_clock::now() > until) return false;
    pause();
  }
  return true;
}

class ThreadPool {
 public:
  // For the caller. Runs work(0), and work(worker) on each thread that comes before that has ended.
  // The work must not throw.
  void share(const std::function<void(int)>& work) {
    work_ = &work;
    ++offers_;
    announce(offered_);
    work(0);
    work_ = nullptr;
    // The caller does not yield: on a busy core it would not get it back for milliseconds.
    const auto finished = [this] { return at_work_ == 0; };
    if (wait_awake(finished, [] {})) return;
    std::unique_lock lock(mutex_);
    finished_.wait(lock, finished);
  }

  // For the caller. Ends every serve().
  void dismiss() {
    dismissed_ = true;
    announce(offered_);
    announce(ended_);
  }

  // For each other thread: takes up offers until the thread pool is dismissed.
  void serve(int worker) {
    std::uint64_t seen = 0;
    const auto has_news = [&] { return offers_ != seen || dismissed_; };
    // By yielding, a thread that shares its core gives it up between loops and not within a task.
    const auto give_way = [this] {
      const auto start = std::chrono::steady_clock::now();
      std::this_thread::yield();
      if (std::chrono::steady_clock::now() - start < crowded_delay) return;
      std::unique_lock lock(mutex_);
      ended_.wait_for(lock, stay_away, [this] { return dismissed_.load(); });
    };
    for (;;) {
      if (!wait_awake(has_news, give_way)) {
        std::unique_lock lock(mutex_);
        offered_.wait(lock, has_news);
      }
      if (dismissed_) return;
      seen = offers_;
      // Counted before the work is read, so that the caller cannot leave while it is in use.
      ++at_work_;
      if (const auto* work = work_.load()) (*work)(worker);
      if (--at_work_ == 0) announce(finished_);
    }
  }

 private:
  // Wakes the threads that sleep until `change`.
  void announce(std::condition_variable& change) {
    // A thread that has just found nothing to wake for holds the lock until it sleeps.
    mutex_.lock();
    mutex_.unlock();
    change.notify_all();
  }

  std::atomic<const std::function<void(int)>*> work_{nullptr};
  std::atomic<std::uint64_t> offers_{0};
  std::atomic<int> at_work_{0};
  std::atomic<bool> dismissed_{false};
  std::mutex mutex_;
  std::condition_variable offered_, finished_, ended_;
};

// The thread pool that stands ready for this thread's next loop, and the call that it belongs to.
struct Ready {
  const Context* context = nullptr;
  ThreadPool* pool = nullptr;
};
thread_local Ready ready;

void share(const Context& context, const std::function<void(int)>& work) {
  if (ready.context != &context) {
    // Always the whole team: libgomp ends and restarts threads whenever the size changes.
    run_team(context.team(), work);
    return;
  }
  const Ready taken = std::exchange(ready, {});
  taken.pool->share(work);
  ready = taken;
}

}  // namespace

void with_thread_pool(const Context& context, const std::function<void()>& body) {
  if (context.threads() == 1 || ready.context == &context) {
    body();
    return;
  }
  ThreadPool pool;
  std::exception_ptr failure;
  run_team(context.team(), [&](int worker) {
    if (worker > 0) {
      pool.serve(worker);
      return;
    }
    const Ready outer = std::exchange(ready, {&context, &pool});
    try {
      body();
    } catch (...) {
      failure = std::current_exception();
    }
    ready = outer;
    pool.dismiss();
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
