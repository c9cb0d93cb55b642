#pragma once

#include <cstdint>
#include <functional>

#include "terms/demand.h"

namespace tcakit {

using Guess = std::function<Mat(Index known)>;

struct SubspaceSettings {
  Index count;          // the most components that a solve asks for
  Index width;          // vectors in a Krylov block
  Index capacity;       // vectors in the basis. All of K's columns make the solve direct.
  double spare_bytes;   // of the budget
  double direct_bytes;  // what a direct solve would take
  std::uint64_t seed;
  // Estimates of K's leading eigenvectors, which the first solve starts from, beside so many
  // known vectors. If it is unset or gives none, the start is random.
  Guess guess{};
};

// On fewer rows than this, checking the residuals or restarting costs more than several passes.
constexpr Index few_rows = 4000;
// Random vectors in the first block. It finds up to so many copies of a repeated eigenvalue.
constexpr Index fewest_randoms = 6;

// Spare basis vectors: for any fit, for a graph or repeated solves, and to put off a restart.
enum class Slack : std::int16_t { usual = 64, roomy = 224, no_restart = 320 };

// The vectors in a pass that polishes so many components. Their y add few directions to them.
constexpr Index polish_width(Index count) { return round_up(count + 4, 8); }

// About how many passes TCA takes.
double usual_passes(Index count, Index width);
// The fewest basis vectors with which the iteration can restart, and the most that pay.
Index least_capacity(Index count, Index width, const Demand& demand);
Index ample_capacity(Index count, Index width, const Demand& demand, Slack slack);
// The solver's peak memory with such a basis, for a K of this shape.
double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity);

}  // namespace tcakit
