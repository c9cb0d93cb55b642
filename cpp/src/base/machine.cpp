#include "base/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "base/check.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace tcakit {
namespace {

#ifdef _OPENMP
// libgomp's threads do not survive a fork, and a parallel region in the child waits for them.
const pid_t loading_process = getpid();
constexpr int most_threads = 1024;
#endif

// The number after `key` in a file of "key number" lines, or the file's first if there is no key.
std::optional<double> read_number(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  for (std::string word; !key.empty() && word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// The process's group and its ancestors, since a limit on any of them binds.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, names, path;
       std::getline(file, id, ':') && std::getline(file, names, ':') && std::getline(file, path);) {
    if (!names.empty() &&
        text(',', names, ',').find(text(',', controller, ',')) == std::string::npos) {
      continue;
    }
    const std::string mount = text(root, "/sys/fs/cgroup/", names.empty() ? "" : controller);
    for (auto end = path.size(); end != std::string::npos && end > 1;
         end = path.rfind('/', end - 1)) {
      folders.push_back(text(mount, path.substr(0, end), '/'));
    }
    folders.push_back(mount + '/');
  }
  return folders;
}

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
  static const std::vector<const simd::Table*> tables = supported_tables();
  const char* const variable = std::getenv("TCAKIT_ISA");
  const std::string cap = variable != nullptr ? variable : "";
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
  if (n_jobs > 0) return std::min({n_jobs, most_threads, omp_get_thread_limit()});
  static const int quota = cpu_quota().value_or(most_threads);
  if (n_jobs == 0) return std::min({omp_get_max_threads(), quota, omp_get_thread_limit()});
  return std::max(1, std::min(omp_get_num_procs(), quota) + 1 + n_jobs);
#else
  return 1;
#endif
}

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> least;
  for (const std::string& folder : group_folders(root, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder + "cpu.max") >> quota >> period)) {
      quota = read_number(folder + "cpu.cfs_quota_us").value_or(0);
      period = read_number(folder + "cpu.cfs_period_us").value_or(0);
    }
    if (quota <= 0 || period <= 0) continue;
    const auto processors = static_cast<int>(std::ceil(quota / period));
    least = std::min(least.value_or(processors), processors);
  }
  return least;
}

std::int64_t free_memory(const std::string& root) {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  double bytes =
      1024 * read_number(root + "/proc/meminfo", "MemAvailable:").value_or(installed / 1024);
  for (const std::string& folder : group_folders(root, "memory")) {
    const auto bind = [&](const char* limit_file, const char* use_file, const char* cache_key) {
      const std::optional<double> limit = read_number(folder + limit_file);
      if (!limit || *limit > 2 * installed) return;
      // Cached files count as use, but the system gives them up on demand.
      const double used = read_number(folder + use_file).value_or(0) -
                          read_number(folder + "memory.stat", cache_key).value_or(0);
      bytes = std::min(bytes, std::max(*limit - used, 0.0));
    };
    bind("memory.max", "memory.current", "inactive_file");
    bind("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file");
  }
  return static_cast<std::int64_t>(bytes);
}

std::int64_t default_memory_budget() { return free_memory() / 2; }

}  // namespace tcakit
