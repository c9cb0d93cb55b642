#pragma once

#include <locale>
#include <sstream>

#include "tcakit/errors.h"

namespace tcakit {

// A base for classes that are held by reference, or that refer to their own members.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);  // Otherwise a failed allocation only cuts the text short.
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class Failure = InvalidArgument, class... Parts>
void require(bool holds, const Parts&... message) {
  if (!holds) throw Failure(text(message...));
}

}  // namespace tcakit
