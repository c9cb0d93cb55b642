#pragma once

// What the library asks of the operating system. The answers are in this folder's subfolders, of
// which CMake compiles those that suit the system.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace tcakit {

// The bytes that this process can still take without swapping. Cached files count as free.
std::int64_t free_memory();

// The processors' worth of time that a container allows this process, if it sets a limit.
std::optional<int> cpu_quota();

// Whether this process was made by a fork that may have left OpenMP without its threads, and has
// not run a new program since.
bool is_forked_child();

// The variable's present value, which is empty if it is not set.
std::string environment_variable(const char* name);

// Memory straight from the system, in huge pages where it offers them. Throws std::bad_alloc.
void* map_pages(std::size_t bytes);
void unmap_pages(void* start, std::size_t bytes);

// Asks for huge pages within this memory, as they take far fewer faults. It is only a hint.
void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace tcakit
