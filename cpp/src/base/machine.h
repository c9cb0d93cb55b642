#pragma once

#include <cstdint>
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

}  // namespace tcakit
