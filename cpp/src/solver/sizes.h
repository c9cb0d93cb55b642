#pragma once

#include <cstdint>

#include "tcakit/views.h"

namespace tcakit {

struct SubspaceSettings {
  Index count;         // components wanted
  Index width;         // vectors in a Krylov block
  Index capacity;      // vectors in the basis. All of K's columns make the solve direct.
  double spare_bytes;  // of the budget, for what may hasten a slow solve
  double tol;
  Index max_passes;
  std::uint64_t seed;
};

// On fewer rows than this, checking the residuals or restarting costs more than several passes.
constexpr Index few_rows = 4000;

// Spare basis vectors: for any fit, for a graph or repeated solves, and to put off a restart.
enum class Slack : std::int16_t { usual = 64, labelled = 224, no_restart = 320 };

// About how many passes TCA takes.
double usual_passes(const SubspaceSettings& settings);
// The fewest basis vectors with which the iteration can restart, and the most that pay.
Index least_capacity(Index count, Index width, bool has_graph);
Index ample_capacity(Index count, Index width, Slack slack);
// The solver's peak memory with such a basis.
double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity);

}  // namespace tcakit
