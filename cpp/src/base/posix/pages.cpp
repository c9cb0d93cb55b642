#include <sys/mman.h>

#include <new>

#include "base/system.h"

namespace tcakit {

void* map_pages(std::size_t bytes) {
  void* const start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

void unmap_pages(void* start, std::size_t bytes) { munmap(start, bytes); }

}  // namespace tcakit
