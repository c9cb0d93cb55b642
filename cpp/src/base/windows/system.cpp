#include "base/system.h"

#include <windows.h>

#include <algorithm>
#include <new>

#include "base/check.h"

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

// The pages are small, since huge ones need a privilege that users do not have by default.
void* map_pages(std::size_t bytes) {
  void* const start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::bad_alloc();
  return start;
}

void unmap_pages(void* start, std::size_t /*bytes*/) { VirtualFree(start, 0, MEM_RELEASE); }

// Windows gives large pages only to privileged programs.
void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

// getenv reads its own C runtime's copy, which misses what a host with another runtime has set.
std::string environment_variable(const char* name) {
  std::string value(GetEnvironmentVariableA(name, nullptr, 0), '\0');
  value.resize(GetEnvironmentVariableA(name, value.data(), static_cast<DWORD>(value.size())));
  return value;
}

}  // namespace tcakit
