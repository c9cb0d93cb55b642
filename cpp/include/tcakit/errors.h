#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

#include "tcakit/export.h"

namespace tcakit {

// Base of the errors below. A failed allocation is std::bad_alloc.
class TCAKIT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The data or an option breaks a rule. The message names both.
class TCAKIT_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

// No route fits in Options::max_memory.
class TCAKIT_API MemoryLimit : public Error {
 public:
  MemoryLimit(const std::string& message, std::int64_t needed) : Error(message), needed_(needed) {}
  std::int64_t bytes_needed() const { return needed_; }

 private:
  std::int64_t needed_;
};

// Runtime::on_progress returned false.
class TCAKIT_API Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled by the progress callback") {}
};

// The operating system refused to read or write a model file.
class TCAKIT_API FileError : public Error {
 public:
  FileError(const std::string& message, std::error_code code) : Error(message), code_(code) {}
  std::error_code code() const { return code_; }

 private:
  std::error_code code_;
};

// The bytes are no model, or are truncated, damaged or from a newer release.
class TCAKIT_API FormatError : public Error {
 public:
  using Error::Error;
};

}  // namespace tcakit
