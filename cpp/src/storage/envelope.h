#pragma once

// Magic number, format version and length before the payload; a checksum after it.

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <new>
#include <random>
#include <string_view>

#include "base/check.h"

namespace tcakit {

constexpr std::size_t header_bytes = 20;

constexpr std::uint32_t format_version = 2;

std::string seal(std::string_view payload, std::uint32_t version = format_version);

// Checks the magic number and the version, and gives the size that the whole should have.
std::size_t sealed_size(std::string_view header);

struct Sealed {
  std::uint32_t version;
  std::string_view payload;
};

// Checks everything but the payload's own fields.
Sealed unseal(std::string_view bytes);

// Files, as each operating system handles them. A path is bytes on POSIX systems and UTF-8 on
// Windows. A failure is a std::system_error that holds an errno value.

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_to_read(const std::string& path);

// Writes a temporary file beside the target and renames it, so that a reader sees the old file or
// the new.
void replace_file(const std::string& path, const std::string& bytes);

inline std::string temporary_name() { return text(".tcakit-", std::random_device()(), ".tmp"); }

[[noreturn]] inline void throw_errno(int error) {
  if (error == ENOMEM) throw std::bad_alloc();
  throw std::system_error(error, std::generic_category());
}

// For a call that sets errno when it fails.
inline void check_call(bool succeeded) {
  if (!succeeded) throw_errno(errno);
}

}  // namespace tcakit
