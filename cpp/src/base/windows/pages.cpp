#include <windows.h>

#include <new>

#include "base/system.h"

namespace tcakit {

// The pages are small, since huge ones need a privilege that users do not have by default.
void* map_pages(std::size_t bytes) {
  void* const start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::bad_alloc();
  return start;
}

void unmap_pages(void* start, std::size_t /*bytes*/) { VirtualFree(start, 0, MEM_RELEASE); }

// Windows gives large pages only to privileged programs.
void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

}  // namespace tcakit
