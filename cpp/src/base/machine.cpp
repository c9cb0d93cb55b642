#include "base/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "base/check.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace tcakit {
namespace {

// More threads than processors gain nothing, and each takes a stack. A few more are allowed, so
// that a count chosen on a larger machine still gives that machine's bits.
[[maybe_unused]] int most_threads(int processors) { return std::max(16, 4 * processors); }

#ifdef _OPENMP
// libgomp's threads do not survive a fork, and a parallel region in the child waits for them.
const pid_t loading_process = getpid();
#endif

}  // namespace

std::vector<const simd::Table*> supported_tables() {
  std::vector<const simd::Table*> tables{&simd::baseline_table};
#ifdef TCAKIT_X86_TABLES
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(&simd::avx2_table);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      tables.push_back(&simd::avx512_table);
    }
  }
#endif
  return tables;
}

const simd::Table& chosen_table() {
  // A static list would be destroyed at exit, while another thread might still be reading it.
  const std::vector<const simd::Table*> tables = supported_tables();
  const std::string cap = environment_variable("TCAKIT_ISA");
  require(cap.empty() || cap == "baseline" || cap == "avx2" || cap == "avx512", "TCAKIT_ISA=", cap,
          " must be baseline, avx2 or avx512");
  for (const simd::Table* table : tables) {
    if (cap == table->name) return *table;
  }
  return *tables.back();
}

int thread_count([[maybe_unused]] int n_jobs) {
#ifdef _OPENMP
  if (getpid() != loading_process || omp_in_parallel() != 0) return 1;
  const int most = std::min(most_threads(omp_get_num_procs()), omp_get_thread_limit());
  if (n_jobs > 0) return std::min(n_jobs, most);
  static const int quota = cpu_quota().value_or(most);
  if (n_jobs == 0) return std::min({omp_get_max_threads(), quota, most});
  return std::max(1, std::min(omp_get_num_procs(), quota) + 1 + n_jobs);
#elif defined(TCAKIT_OWN_THREADS)
  const int processors = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  // joblib and Dask tell their workers' share of the processors in this variable.
  const long limit = std::strtol(environment_variable("OMP_NUM_THREADS").c_str(), nullptr, 10);
  const long wanted = n_jobs > 0   ? n_jobs
                      : n_jobs < 0 ? processors + 1 + n_jobs
                      : limit > 0  ? limit
                                   : processors;
  return static_cast<int>(std::clamp<long>(wanted, 1, most_threads(processors)));
#else
  return 1;
#endif
}

std::int64_t default_memory_budget() { return free_memory() / 2; }

Budget::Budget(std::optional<std::int64_t> max_memory)
    : given_(max_memory.has_value()),
      bytes_(static_cast<double>(max_memory ? *max_memory : default_memory_budget())) {}

void Budget::check(double needed, const std::string& advice) const {
  if (needed <= bytes_) return;
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(needed), 9e18));
  throw MemoryLimit(
      text("this fit needs ", whole, " bytes of working memory, but max_memory is ",
           static_cast<std::int64_t>(bytes_), given_ ? "" : " (by default, half of what is free)",
           "; raise max_memory, or ", advice),
      whole);
}

}  // namespace tcakit
