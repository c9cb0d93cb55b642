#include <cstdlib>

#include "base/system.h"

namespace tcakit {

std::string environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace tcakit
