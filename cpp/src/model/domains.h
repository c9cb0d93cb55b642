#pragma once

#include "solver/objective.h"
#include "tcakit/fit.h"

namespace tcakit {

// Numbers the distinct values from 0 in increasing order, with −1 where `used` is false.
// `distinct` receives the values.
RowFactor encode(Span<std::int32_t> values, const std::function<bool(Index)>& used,
                 std::vector<std::int32_t>& distinct);

struct Domains {
  RowFactor members;
  Index targets = 0;  // the first so many domains had negative numbers
};

Domains read_domains(const Dataset& data);

void check_domain_count(Index count);
void warn_if_one_domain(const Context& context, Index count);

// C, where E = members · Cᵀ makes E Eᵀ the mean of e eᵀ over all pairs of domains.
Mat domain_contrast(const Vec& sizes);

// The objective's weights, with nothing yet of the rows.
Objective weights_of(const Options& options);

}  // namespace tcakit
