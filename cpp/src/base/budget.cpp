#include "base/budget.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/machine.h"

namespace tcakit {

Budget::Budget(std::optional<std::int64_t> max_memory)
    : given_(max_memory.has_value()),
      bytes_(static_cast<double>(max_memory ? *max_memory : default_memory_budget())) {}

void Budget::check(double needed, const std::string& advice) const {
  if (needed <= bytes_) return;
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(needed), 9e18));
  throw MemoryLimit(
      text("this fit needs ", whole, " bytes of working memory, but max_memory is ",
           static_cast<std::int64_t>(bytes_), given_ ? "" : " (by default, half of what is free)",
           "; raise max_memory, or ", advice),
      whole);
}

}  // namespace tcakit
