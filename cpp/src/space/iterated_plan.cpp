
#include "kernel/function.h"
#include "space/space.h"

namespace tcakit {
namespace {

// On few rows the basis costs more than the passes, so blocks are narrower. In single precision
// such a block wastes half of each cache line, so there the rows must be fewer still.
constexpr Index tiny_single_rows = 1200;
// A warm start has at most so many vectors for each component. Its sample must be under
// one in so many of the rows, or making it would cost what it saves.
constexpr Index warm_vectors_per_component = 3;
constexpr Index rows_per_sampled = 12;

// The costs of a tile, as the number of vectors that it could multiply in that time. Memory that
// the machine has not used lately was measured at 1.3 seconds a gigabyte.
constexpr double fresh_memory_cost = 130;
double making_cost(const Rows& rows) { return real(rows.sparse() ? 256 : rows.cols()) / 2 + 16; }
// Fewer tiles are always kept, as a process has about that much memory in use already.
constexpr Index fewest_weighed_tiles = 2000;

// Narrow blocks need fewer vectors in all, wide ones fewer passes.
Index block_width(const Rows& rows, Index count, double remade_share) {
  const Index by_cost = std::lround(16 + remade_share * std::min(making_cost(rows) / 2 - 8, 48.0));
  return std::max((by_cost + 6) / 16 * 16, round_up(count / 4, 16));
}

// The size of K's stored triangle, in tiles.
Index tiles_of(Index rows, KernelType type) {
  if (is_dot_kernel(type)) return 0;
  const Index side = type == KernelType::function ? function_side : tile_size;
  return TileSchedule::tiles_for(ceil_div(rows, side)) * side * side / tile_area;
}

class IteratedPlanner {
 public:
  IteratedPlanner(const Rows& rows, const Options& options, const Demand& demand, Index count,
                  double budget, Arithmetic arithmetic, Index warm_vectors)
      : rows_(rows),
        options_(options),
        demand_(demand),
        count_(count),
        budget_(budget),
        arithmetic_(arithmetic),
        warm_vectors_(warm_vectors),
        size_(options.kernel.type == KernelType::primal ? rows.cols() : rows.count()),
        element_(arithmetic == Arithmetic::single || arithmetic == Arithmetic::mixed_precision ? 4
                                                                                               : 8),
        tiles_(tiles_of(rows.count(), options.kernel.type)) {}

  // The first of these that fits: all of K's columns for a small problem, an ample basis with
  // the best block width, or the largest basis that narrow blocks leave room for.
  IteratedPlan plan() const {
    const bool tiny =
        !demand_.roomy && tiles_ > 0 && size_ < (element_ == 8 ? few_rows : tiny_single_rows);
    const Index narrow = tiny ? round_up(ceil_div(count_, 4), 8) : block_width(rows_, count_, 0);
    const Index least = least_capacity(count_, narrow, demand_);
    const bool small = size_ <= ample_capacity(count_, narrow, demand_,
                                               demand_.rough ? Slack::roomy : Slack::usual);
    if (small && bytes(narrow, size_) <= budget_) return with(narrow, size_);
    if (size_ <= least) return with(narrow, size_);
    const Index kept = with(narrow, ample(narrow)).kept_tiles;
    const Index widest = kept == tiles_ || low_rank()
                             ? narrow
                             : block_width(rows_, count_, 1 - real(kept) / real(tiles_));
    for (Index width = widest; width >= narrow; width -= 16) {
      if (bytes(width, ample(width)) <= budget_) return with(width, ample(width));
    }
    Index capacity = ample(narrow);
    while (capacity > least && bytes(narrow, capacity) > budget_) --capacity;
    return with(narrow, capacity);
  }

 private:
  bool low_rank() const { return arithmetic_ == Arithmetic::low_rank; }

  // Whether making a tile on all later passes would cost more than memory to keep it in.
  bool keeping_pays() const {
    if (low_rank()) return false;
    const KernelType type = options_.kernel.type;
    if (demand_.roomy || tiles_ < fewest_weighed_tiles || !is_distance_kernel(type)) return true;
    const double passes = usual_passes(count_, block_width(rows_, count_, 0));
    return (passes - 1) * making_cost(rows_) > fresh_memory_cost;
  }

  // With no tile kept.
  double bytes(Index width, Index capacity) const {
    // A step has four blocks in hand, and a warm start widens them.
    const double wider_start =
        4 * 8 * real(rows_.count() * std::max<Index>(warm_vectors_ - width, 0));
    return operator_bytes(std::max(width, count_)) + real(tiles_) + wider_start +
           demand_.iterated_bytes(capacity, count_) +
           subspace_bytes(rows_.count(), size_, count_, width, capacity);
  }

  double operator_bytes(Index width) const {
    const KernelType type = options_.kernel.type;
    if (is_dot_kernel(type)) return LinearOperator::bytes(rows_, width);
    if (type == KernelType::function) return OwnedRows::bytes(rows_) + function_bytes(rows_);
    if (arithmetic_ == Arithmetic::mixed_precision) {
      return packed_bytes(rows_, 8) + MixedPrecisionOperator::extra_bytes(rows_, width);
    }
    return type == KernelType::precomputed ? 0 : packed_bytes(rows_, element_);
  }

  Index ample(Index width) const {
    const Slack plain = rows_.count() < few_rows ? Slack::no_restart : Slack::usual;
    return std::min(size_ - 1,
                    ample_capacity(count_, width, demand_, demand_.roomy ? Slack::roomy : plain));
  }

  IteratedPlan with(Index width, Index capacity) const {
    // A direct solve reads each tile once.
    const double spare = capacity == size_ ? 0 : std::max(budget_ - bytes(width, capacity), 0.0);
    const double tile_bytes = real(tile_area * element_);
    const double kept = keeping_pays() ? std::min(real(tiles_), std::floor(spare / tile_bytes)) : 0;
    return {{count_, width, capacity, spare - kept * tile_bytes, bytes(0, size_), options_.seed},
            arithmetic_,
            warm_vectors_,
            tiles_,
            static_cast<Index>(kept),
            bytes(width, capacity)};
  }

  const Rows& rows_;
  const Options& options_;
  const Demand& demand_;
  Index count_;
  double budget_;
  Arithmetic arithmetic_;
  Index warm_vectors_, size_, element_, tiles_;
};

}  // namespace

IteratedPlan plan_iterated(const Rows& rows, const Options& options, const Demand& demand,
                           Index count, double spare, Arithmetic arithmetic) {
  IteratedPlan plain = IteratedPlanner(rows, options, demand, count, spare, arithmetic, 0).plan();
  // A warm start saves passes but no vectors, so it pays where most tiles are made again.
  const Index warm_vectors = round_up(warm_vectors_per_component * count + 2, 16);
  if (!is_distance_kernel(options.kernel.type) || demand.rough ||
      arithmetic == Arithmetic::low_rank || 2 * plain.kept_tiles > plain.tiles ||
      rows.count() < rows_per_sampled * warm_start_sample(warm_vectors)) {
    return plain;
  }
  IteratedPlan warm =
      IteratedPlanner(rows, options, demand, count, spare, arithmetic, warm_vectors).plan();
  return warm.bytes <= spare && warm.subspace.capacity >= 3 * warm_vectors ? warm : plain;
}

}  // namespace tcakit
