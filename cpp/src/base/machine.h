#pragma once

#include <vector>

#include "base/system.h"
#include "simd/table.h"

namespace tcakit {

// The tables that this processor can run, slowest first.
std::vector<const simd::Table*> supported_tables();

// The fastest of them that TCAKIT_ISA allows.
const simd::Table& chosen_table();

// The threads that Runtime::n_jobs stands for.
int thread_count(int n_jobs);

std::int64_t default_memory_budget();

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
