#pragma once

// The exact routes that know K only by its products: dense, stored, tiled, low_rank, wide and
// sparse.

#include "kernel/low_rank_operator.h"
#include "solver/sizes.h"
#include "space/space.h"

namespace tcakit {

// The rows as a space sees them. What they point to must outlive it.
struct SpaceRows {
  Rows rows;
  Span<double> weights;
  // For a precomputed kernel whose rows are a selection: the columns that go with them.
  Span<Index> columns;
};

// The precision of the tiles.
enum class Arithmetic : std::uint8_t {
  full,
  single,
  drafted,   // single in most passes, with a result in full: see solver/polish.h
  low_rank,  // full, but most passes are drafts from pivots
};

struct IteratedPlan {
  SubspaceSettings subspace;
  Arithmetic arithmetic;
  Index guesses;  // the widest first block that a guess may fill; 0 for a random start
  Index tiles;    // of K's triangle; 0 for a dot kernel
  Index kept_tiles;
  double bytes;  // the least that it can run in
};

// The best sizes within the budget, or the smallest there are. `spare` is what is left of the
// budget once the rows and the terms' fixed parts are counted.
IteratedPlan plan_iterated(const Rows& rows, const Options& options, const Demand& demand,
                           Index count, double spare, Arithmetic arithmetic);

std::unique_ptr<Space> iterated_space(const Context& context, const SpaceRows& data,
                                      const Kernel& kernel, const IteratedPlan& plan,
                                      const LowRankDraft& draft = {});

}  // namespace tcakit
