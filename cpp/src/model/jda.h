#pragma once

#include "model/domains.h"
#include "model/route.h"

namespace tcakit {

// Solves, gives the unlabelled rows pseudo-labels, and solves again with the classes aligned too.
Fitted solve_jointly(const Context& context, const Dataset& data, const Options& options,
                     const Domains& domains, Objective& objective, Route& route);

}  // namespace tcakit
