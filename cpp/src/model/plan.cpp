#include "model/plan.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/machine.h"
#include "kernel/feature_map.h"
#include "kernel/linear_operator.h"
#include "kernel/schedule.h"
#include "model/settings.h"
#include "solver/feature_sums.h"

namespace tcakit {
namespace {

double real(Index value) { return static_cast<double>(value); }

// What any route holds: codes and labels, the graph and its search, and JDA's pseudo-labelling.
double common_bytes(const Context& context, const Rows& rows, const Options& options,
                    const Objective& objective, Index graph_entries, Index count) {
  const double n = real(rows.count());
  double bytes = 4 * n + real(context.threads() * (tile_area + 8 * rows.cols()) * 8);
  if (options.method != Method::tca) bytes += 16 * n + 16 * real(objective.labels.values.size());
  if (options.method == Method::jda) bytes += n * (32 * real(count) + 96);
  if (graph_entries > 0) bytes += 80 * real(graph_entries) + packed_bytes(rows, 8);
  return bytes;
}

// The distances from which gamma is chosen are freed before a route starts.
double gamma_bytes(const Rows& rows, const Kernel& kernel) {
  if (kernel.gamma || !is_distance_kernel(kernel.type)) return 0;
  const double sample = real(std::min<Index>(rows.count(), 1000));
  return 5 * sample * sample + packed_bytes(rows, 8) * sample / real(rows.count());
}

// Sums cost O(nd² + d³) and iteration O(nd) a pass, but only sums are exact however heavy the
// graph or ill-scaled the features.
bool suits_features(const Rows& rows, const Options& options, Index count) {
  const Index most = rows.sparse() ? 128 : uses_graph(options) ? 4096 : 1024;
  return is_dot_kernel(options.kernel.type) && rows.cols() < rows.count() &&
         rows.cols() <= std::max(most, rows.sparse() ? 0 : 8 * count);
}

// Narrow blocks need fewer vectors in all, wide ones fewer passes. Making a tile again costs
// about as much as multiplying it by cols / 2 + 8 vectors.
Index block_width(const Rows& rows, Index count, double remade_share) {
  const Index cols = rows.sparse() ? 256 : rows.cols();
  const Index by_cost = std::lround(16 + remade_share * real(std::min<Index>(cols / 4, 48)));
  return std::max((by_cost + 6) / 16 * 16, round_up(count / 4, 16));
}

class SubspacePlanner {
 public:
  SubspacePlanner(const Rows& rows, const Options& options, Index count, double budget)
      : rows_(rows),
        options_(options),
        count_(count),
        budget_(budget),
        size_(options.kernel.type == KernelType::primal ? rows.cols() : rows.count()),
        element_(rows.single_precision() ? 4 : 8),
        tiles_(is_dot_kernel(options.kernel.type)
                   ? 0
                   : TileSchedule::tiles_for(ceil_div(rows.count(), tile_size))) {}

  // The first of these that fits: all of K's columns for a small problem, an ample basis with
  // the best block width, or the largest basis that narrow blocks leave room for.
  Plan plan() const {
    // On so few rows, the basis costs more than the passes.
    const bool tiny = options_.method == Method::tca && tiles_ > 0 && size_ < 1200;
    const Index narrow = tiny ? round_up(ceil_div(count_, 4), 8) : block_width(rows_, count_, 0);
    const Index least = least_capacity(count_, narrow, uses_graph(options_));
    const bool small =
        size_ <=
        ample_capacity(count_, narrow, uses_graph(options_) ? Slack::labelled : Slack::usual);
    if (small && bytes(narrow, size_) <= budget_) return with(narrow, size_);
    if (size_ <= least) return with(narrow, size_);
    const Index kept = with(narrow, ample(narrow)).kept_tiles;
    const Index widest =
        kept == tiles_ ? narrow : block_width(rows_, count_, 1 - real(kept) / real(tiles_));
    for (Index width = widest; width >= narrow; width -= 16) {
      if (bytes(width, ample(width)) <= budget_) return with(width, ample(width));
    }
    Index capacity = ample(narrow);
    while (capacity > least && bytes(narrow, capacity) > budget_) --capacity;
    return with(narrow, capacity);
  }

  // With no tile kept.
  double bytes(Index width, Index capacity) const {
    const KernelType type = options_.kernel.type;
    const double data = is_dot_kernel(type) ? LinearOperator::bytes(rows_, std::max(width, count_))
                        : type == KernelType::precomputed ? 0
                                                          : packed_bytes(rows_, element_);
    return data + real(tiles_) + subspace_bytes(rows_.count(), size_, count_, width, capacity);
  }

 private:
  Index ample(Index width) const {
    const Slack for_tca = rows_.count() < few_rows ? Slack::no_restart : Slack::usual;
    const Slack slack = options_.method == Method::tca ? for_tca : Slack::labelled;
    return std::min(size_ - 1, ample_capacity(count_, width, slack));
  }

  Plan with(Index width, Index capacity) const {
    // A direct solve reads each tile once.
    const double spare = capacity == size_ ? 0 : std::max(budget_ - bytes(width, capacity), 0.0);
    const double kept = std::min(real(tiles_), std::floor(spare / real(tile_area * element_)));
    return {false,
            {count_, width, capacity, spare - kept * real(tile_area * element_),
             tolerance(options_, rows_.single_precision()), options_.max_passes, options_.seed},
            static_cast<Index>(kept),
            tiles_};
  }

  const Rows& rows_;
  const Options& options_;
  Index count_;
  double budget_;
  Index size_, element_, tiles_;
};

}  // namespace

double memory_budget(const Options& options) {
  return static_cast<double>(options.max_memory ? *options.max_memory : default_memory_budget());
}

void check_budget(double needed, double budget, const Options& options, const char* advice) {
  if (needed <= budget) return;
  const auto bytes = static_cast<std::int64_t>(std::min(std::ceil(needed), 9e18));
  throw MemoryLimit(text("this fit needs ", bytes, " bytes of working memory, but max_memory is ",
                         static_cast<std::int64_t>(budget),
                         options.max_memory ? "" : " (by default, half of what is free)",
                         "; raise max_memory, or ", advice),
                    bytes);
}

Plan plan_fit(const Context& context, const Rows& rows, const Options& options,
              const Objective& objective, Index graph_entries) {
  const double budget = memory_budget(options);
  const Index count = std::min(wanted_components(options), rows.count());
  const double common = common_bytes(context, rows, options, objective, graph_entries, count);
  const double least = gamma_bytes(rows, options.kernel);
  const double group_sums = 32 * real(objective.groups.width + objective.labels.width);

  if (options.n_landmarks) {
    const Index landmarks = std::min(*options.n_landmarks, rows.count());
    const Index width = FeatureMap::needs_landmarks(options.kernel, rows.cols(), landmarks)
                            ? landmarks
                            : rows.cols();
    const Index in_use = landmarks + tile_size * (context.threads() + 1);
    const double route =
        feature_bytes(width, objective.has_graph()) + group_sums * real(width) +
        packed_bytes(rows, 8) * real(in_use) / real(round_up(rows.count(), tile_size));
    check_budget(common + std::max(route, least), budget, options, "lower n_landmarks");
    return {true};
  }

  const double by_sums = common + feature_bytes(rows.cols(), objective.has_graph()) +
                         24 * real(rows.count()) * real(std::min(count, rows.cols()));
  const bool suited = suits_features(rows, options, count);
  if (suited && by_sums <= budget) return {true};

  const SubspacePlanner planner(rows, options, count, budget - common);
  const Plan plan = planner.plan();
  const double route = planner.bytes(plan.subspace.width, plan.subspace.capacity);
  const double needed = common + std::max(route, least);
  check_budget(suited ? std::min(needed, by_sums) : needed, budget, options,
               "set n_landmarks for an approximate fit");
  return plan;
}

}  // namespace tcakit
