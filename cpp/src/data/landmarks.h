#pragma once

#include "data/training_set.h"

namespace tcakit {

std::vector<Index> domain_sizes(const Domains& domains);

// The rows that are named, in increasing order. Each domain's positions must be in that order.
std::vector<Index> rows_at(const Domains& domains, const std::vector<DomainRow>& chosen);

}  // namespace tcakit
