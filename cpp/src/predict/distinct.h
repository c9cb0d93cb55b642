#pragma once

#include <cstdint>
#include <vector>

#include "data/training_set.h"

namespace tcakit::prediction {

// A hash of each row's features, domain and readable label.
std::vector<std::uint64_t> row_hashes(const Context& context, TrainingSet& set);

}  // namespace tcakit::prediction
