#include <windows.h>

#include <algorithm>

#include "base/check.h"
#include "base/system.h"

namespace tcakit {

std::int64_t free_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  require<Error>(GlobalMemoryStatusEx(&status) != 0, "Windows does not say what memory is free");
  // The second is what the process may still commit. Windows refuses any allocation beyond that.
  return static_cast<std::int64_t>(std::min(status.ullAvailPhys, status.ullAvailPageFile));
}

std::optional<int> cpu_quota() { return std::nullopt; }

bool is_forked_child() { return false; }

}  // namespace tcakit
