#pragma once

#include "base/rows.h"
#include "solver/objective.h"
#include "solver/sizes.h"
#include "tcakit/options.h"

namespace tcakit {

// The route and its sizes, chosen before any heavy work.
struct Plan {
  bool by_sums = false;  // the features or Nyström route, for which the rest is unused
  SubspaceSettings subspace{};
  Index kept_tiles = 0;
  Index tiles = 0;
};

// Throws MemoryLimit if nothing fits the budget. `graph_entries` bounds those of 𝓛.
Plan plan_fit(const Context& context, const Rows& rows, const Options& options,
              const Objective& objective, Index graph_entries);

// Throws MemoryLimit if `needed` is above the budget.
void check_budget(double needed, double budget, const Options& options, const char* advice);

double memory_budget(const Options& options);

}  // namespace tcakit
