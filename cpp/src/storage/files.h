#pragma once

// Files, as each operating system handles them. A path is bytes on POSIX systems and UTF-8 on
// Windows. A failure is a std::system_error that holds an errno value.

#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <random>
#include <string>
#include <system_error>

#include "base/check.h"

namespace tcakit {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_to_read(const std::string& path);

// Writes a draft beside the target and renames it, so that a reader sees the old file or the new.
void replace_file(const std::string& path, const std::string& bytes);

inline std::string draft_name() { return text(".tcakit-", std::random_device()(), ".tmp"); }

[[noreturn]] inline void throw_errno(int error) {
  if (error == ENOMEM) throw std::bad_alloc();
  throw std::system_error(error, std::generic_category());
}

// For a call that sets errno when it fails.
inline void check_call(bool succeeded) {
  if (!succeeded) throw_errno(errno);
}

}  // namespace tcakit
