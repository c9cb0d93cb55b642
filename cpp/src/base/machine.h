#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "simd/table.h"

namespace tcakit {

// The tables that this processor can run, slowest first.
std::vector<const simd::Table*> supported_tables();

// The fastest of them that TCAKIT_ISA allows.
const simd::Table& chosen_table();

// The threads that Runtime::n_jobs stands for.
int thread_count(int n_jobs);

// Whether this process was made by a fork, and has not run a new program since.
bool is_forked_child();

std::int64_t default_memory_budget();

// Limits from the control groups of this process, of either version. `root` stands for "/".
std::optional<int> cpu_quota(const std::string& root = "");
std::int64_t free_memory(const std::string& root = "");

}  // namespace tcakit
