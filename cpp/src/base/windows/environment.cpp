#include <windows.h>

#include "base/system.h"

namespace tcakit {

// getenv reads its own C runtime's copy, which misses what a host with another runtime has set.
std::string environment_variable(const char* name) {
  std::string value(GetEnvironmentVariableA(name, nullptr, 0), '\0');
  value.resize(GetEnvironmentVariableA(name, value.data(), static_cast<DWORD>(value.size())));
  return value;
}

}  // namespace tcakit
