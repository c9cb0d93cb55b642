#pragma once

// An OpenMP region ends only when every thread has come to its end, so a thread that the system has
// put aside holds up all the others. A fit has hundreds of short loops, and on busy cores it would
// wait at each one. So the whole fit is one region, in which the caller offers each loop to the
// other threads. It waits only for those that took up the offer.

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

namespace tcakit {

class Crew {
 public:
  // For the caller. Runs work(0), and work(worker) on each thread that comes before that has ended.
  // The work must not throw.
  void share(const std::function<void(int)>& work);
  // For the caller. Ends every serve().
  void dismiss();

  // For each other thread: takes up offers until the crew is dismissed.
  void serve(int worker);

 private:
  // Wakes the threads that sleep until `change`.
  void announce(std::condition_variable& change);

  std::atomic<const std::function<void(int)>*> work_{nullptr};
  std::atomic<std::uint64_t> offers_{0};
  std::atomic<int> at_work_{0};
  std::atomic<bool> dismissed_{false};
  std::mutex mutex_;
  std::condition_variable offered_, finished_, ended_;
};

}  // namespace tcakit
