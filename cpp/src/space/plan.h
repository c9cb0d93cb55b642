#pragma once

#include <functional>

#include "data/training_set.h"
#include "space/space.h"

namespace tcakit {

// Builds a space, given the kernel with its gamma.
using SpaceMaker = std::function<std::unique_ptr<Space>(const Kernel&)>;

// Chooses the route and its sizes, before any heavy work, for solves of up to `count` components.
// Throws MemoryLimit if nothing fits the budget. The context and the set must outlive the result.
SpaceMaker plan_space(const Context& context, const TrainingSet& set, const Options& options,
                      const Demand& demand, Index count);

}  // namespace tcakit
