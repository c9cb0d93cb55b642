#pragma once

#include "data/training_set.h"

namespace tcakit {

// The rows that choose_landmarks names, in increasing order.
std::vector<Index> landmark_rows(const Domains& domains, Index n_landmarks, std::uint64_t seed);

}  // namespace tcakit
