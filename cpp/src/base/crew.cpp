#include "base/crew.h"

#include <chrono>
#include <thread>

namespace tcakit {
namespace {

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

}  // namespace

void Crew::announce(std::condition_variable& change) {
  // A thread that has just found nothing to wake for holds the lock until it sleeps.
  mutex_.lock();
  mutex_.unlock();
  change.notify_all();
}

void Crew::share(const std::function<void(int)>& work) {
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

void Crew::dismiss() {
  dismissed_ = true;
  announce(offered_);
  announce(ended_);
}

void Crew::serve(int worker) {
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

}  // namespace tcakit
