#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tcakit {

// Limits from the control groups of this process, of either version. `root` stands for "/".
std::optional<int> cpu_quota_under(const std::string& root);
std::int64_t free_memory_under(const std::string& root);

}  // namespace tcakit
