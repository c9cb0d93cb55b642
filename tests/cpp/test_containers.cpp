// The limits that Linux's control groups set, read from a made-up tree of system files.

#include <filesystem>
#include <fstream>

#include "base/linux/limits.h"
#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;
namespace fs = std::filesystem;

void container_limits_of_both_versions() {
  const fs::path root = fs::absolute("container");
  const auto write = [&](const char* path, const char* content) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << content;
  };
  fs::remove_all(root);
  write("proc/meminfo", "MemTotal: 900000 kB\nMemAvailable: 500000 kB\n");
  write("proc/self/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT(!cpu_quota_under(root) && free_memory_under(root) == 512'000'000);

  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/pod/memory.max", "300000000\n");
  write("sys/fs/cgroup/pod/memory.current", "150000000\n");
  write("sys/fs/cgroup/pod/memory.stat", "active_file 20000000\ninactive_file 30000000\n");
  EXPECT(cpu_quota_under(root) == 3 && free_memory_under(root) == 200'000'000);
  write("sys/fs/cgroup/pod/job/memory.high", "90000000\n");
  write("sys/fs/cgroup/pod/job/memory.current", "10000000\n");
  EXPECT(free_memory_under(root) == 80'000'000);

  // Inside a version 1 container, the process's own group is mounted as the root.
  write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "100000000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "40000000\n");
  EXPECT(cpu_quota_under(root) == 1 && free_memory_under(root) == 60'000'000);

  // The limit is on a parent that is not mounted, and cached files make up most of the use.
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/memory.stat",
        "active_file 1\nhierarchical_memory_limit 70000000\ntotal_inactive_file 5000000\n"
        "total_active_file 25000000\n");
  EXPECT(free_memory_under(root) == 60'000'000);
  fs::remove_all(root);
}

}  // namespace

int main() { return run({{"containers", container_limits_of_both_versions}}); }
