#include "base/buffer.h"

#include <new>

#include "base/system.h"

namespace tcakit {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

void Release::operator()(void* memory) const {
  if (mapped_bytes > 0) {
    unmap_pages(mapping, mapped_bytes);
  } else {
    ::operator delete(memory, cache_line);
  }
}

std::unique_ptr<void, Release> allocate(std::size_t bytes) {
  // Smaller blocks come from the heap, where the next fit finds them already mapped.
  if (bytes < 12 * huge_page) {
    void* const block = ::operator new(bytes, cache_line);
    if (bytes >= 2 * huge_page) prefer_huge_pages(block, bytes);
    return {block, Release{}};
  }

  const std::size_t mapped = bytes + 2 * huge_page;
  void* const mapping = map_pages(mapped);
  void* start = mapping;
  std::size_t room = mapped;
  return {std::align(huge_page, bytes, start, room), Release{mapped, mapping}};
}

}  // namespace tcakit
