#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tcakit {

// The working memory that a fit may take.
class Budget {
 public:
  // Unset: half of what is free.
  explicit Budget(std::optional<std::int64_t> max_memory);

  double bytes() const { return bytes_; }
  // Throws MemoryLimit if `needed` is more. `advice` ends "raise max_memory, or …".
  void check(double needed, const std::string& advice) const;

 private:
  bool given_;
  double bytes_;
};

}  // namespace tcakit
