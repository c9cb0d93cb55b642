#pragma once

#include <memory>

#include "tcakit/views.h"

namespace tcakit {

struct Release {
  std::size_t mapped_bytes;  // 0 for memory from the heap
  void* mapping;
  void operator()(void* memory) const;
};

// Aligned to a cache line and not filled. Large blocks ask for huge pages, which make the first
// touch several times cheaper, and go straight back to the system when freed.
std::unique_ptr<void, Release> allocate(std::size_t bytes);

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : memory_(allocate(size * sizeof(T))), size_(size) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  Index size() const { return size_; }

  // Does not keep the contents.
  void reserve(Index size) {
    if (size <= size_) return;
    *this = Buffer();
    *this = Buffer(size);
  }

 private:
  std::unique_ptr<void, Release> memory_;
  Index size_ = 0;
};

}  // namespace tcakit
