#pragma once

#include "space/iterated_space.h"
#include "space/plan.h"

namespace tcakit {

// The route low_rank, for rows that turn out to suit it, and `usual` for any others. The other
// arguments are those of plan_iterated.
SpaceMaker low_rank_or(SpaceMaker usual, const Context& context, const SpaceRows& data,
                       const Options& options, const Demand& demand, Index count, double spare);

}  // namespace tcakit
