#include <pthread.h>

#include <mutex>

#include "base/parallel.h"

#ifdef _OPENMP
#include <omp.h>

#include "base/machine.h"
#endif

namespace tcakit {
namespace {

// Starts as many as it can of `count` threads, and joins them when it is destroyed.
class Helpers : NonCopyable {
 public:
  Helpers(int count, const std::function<void(int)>& work) {
    helpers_.reserve(count);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifdef TCAKIT_OWN_THREADS
    pthread_attr_setstacksize(&attributes, std::size_t{8} << 20);  // macOS would give 512 KiB.
#endif
    for (int worker = 1; worker <= count; ++worker) {
      Helper& helper = helpers_.emplace_back(Helper{&work, worker, {}});
      if (pthread_create(&helper.thread, &attributes, run, &helper) == 0) continue;
      helpers_.pop_back();
      break;
    }
    pthread_attr_destroy(&attributes);
  }
  ~Helpers() {
    for (const Helper& helper : helpers_) pthread_join(helper.thread, nullptr);
  }

  int count() const { return static_cast<int>(helpers_.size()); }

 private:
  struct Helper {
    const std::function<void(int)>* work;
    int worker;
    pthread_t thread;
  };

  static void* run(void* argument) {
    const Helper& helper = *static_cast<const Helper*>(argument);
    (*helper.work)(helper.worker);
    return nullptr;
  }

  std::vector<Helper> helpers_;
};

#ifdef _OPENMP
// libgomp keeps the threads of the last team for each thread that starts teams.
thread_local int last_team = 1;

// How many of `count` more threads can be alive at once.
int startable_threads(int count) {
  std::mutex gate;
  const std::function<void(int)> wait = [&gate](int) { const std::lock_guard passing(gate); };
  std::unique_lock closed(gate);
  const Helpers helpers(count, wait);
  closed.unlock();
  return helpers.count();
}
#endif

}  // namespace

int affordable_team(int wanted) {
#ifdef _OPENMP
  if (wanted <= last_team) return wanted;
  // The trial asks for a spare thread, and a shortage is only half used, to leave room for the
  // work.
  const int trial = wanted - last_team + 1;
  const int started = startable_threads(trial);
  return started == trial ? wanted : last_team + started / 2;
#else
  return wanted;
#endif
}

void run_team(int size, const std::function<void(int)>& work) {
#ifdef _OPENMP
  // Another library may have used libgomp before the fork. It would then wait for ever for threads
  // that the child does not have.
  static const bool forked = is_forked_child();
  if (!forked && size > 1) {
    last_team = size;
#pragma omp parallel num_threads(size)
    work(omp_get_thread_num());
    return;
  }
#endif
  const Helpers helpers(size - 1, work);
  work(0);
}

}  // namespace tcakit
