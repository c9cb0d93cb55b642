#include "space/low_rank_space.h"

#include <cmath>
#include <numeric>

#include "base/forecast.h"
#include "kernel/low_rank.h"
#include "kernel/sample_spectrum.h"
#include "space/wrappers.h"

namespace tcakit {
namespace {

// What the drafts may leave out, as a share of the faintest component. A smaller share saves a
// polish, and costs as much in the drafts.
constexpr double left_out_share = 2e-2;
// Pivots cannot resolve less than this share of K, or a distance kernel's component within a
// millionth of it.
constexpr double least_left_out = 1e-13, faintest_share = 1e-8;
// Fewer rows are as soon fitted on their tiles. The route also needs room for some pivots, and
// passes for its polishes.
constexpr Index fewest_rows = 6000, least_room = 512, least_passes = 30;

// With more, the drafts or the surveys would cost about as much as a fit on all tiles.
Index most_draft_pivots(Index rows) {
  return std::min<Index>(rows / 50, std::lround(10 * std::sqrt(real(rows))));
}

bool may_have_low_rank(const Kernel& kernel) {
  return is_distance_kernel(kernel.type) ||
         (kernel.type == KernelType::poly && is_semidefinite(kernel));
}

std::optional<LowRankDraft> find_draft(const Context& context, const SpaceRows& data,
                                       const Kernel& kernel, Index count, Index most_pivots,
                                       std::uint64_t seed) {
  const Rows& rows = data.rows;
  const Faintest faintest = faintest_eigenvalue(context, rows, kernel, count);
  if (faintest.largest == 0 ||
      (is_distance_kernel(kernel.type) && faintest.share < faintest_share)) {
    return std::nullopt;
  }
  const double largest =
      faintest.largest * (data.weights.empty()
                              ? real(rows.count())
                              : std::accumulate(data.weights.begin(), data.weights.end(), 0.0));
  auto pivots = std::make_shared<Pivots>(context, rows, data.weights, kernel,
                                         packing_for(rows, kernel.type), seed);
  const std::optional<double> remainder =
      cover(*pivots, largest * std::max(left_out_share * faintest.share, least_left_out),
            std::min(most_pivots, most_draft_pivots(rows.count())));
  if (!remainder) return std::nullopt;
  return LowRankDraft{std::move(pivots), std::max(*remainder, epsilon * largest),
                      largest * faintest.share, most_pivots};
}

}  // namespace

SpaceMaker low_rank_or(SpaceMaker usual, const Context& context, const SpaceRows& data,
                       const Options& options, const Demand& demand, Index count, double spare) {
  const Index rows = data.rows.count();
  if (!may_have_low_rank(options.kernel) || rows < fewest_rows ||
      options.max_passes < least_passes) {
    return usual;
  }
  const auto bytes = [&](Index pivots) {
    return interpolation_bytes(context, data.rows, pivots, polish_width(count));
  };
  Index most = most_useful_pivots(rows, rows);
  while (most >= least_room && bytes(most) > spare / 3) most -= Pivots::step;
  const IteratedPlan plan =
      plan_iterated(data.rows, options, demand, count, spare - bytes(most), Arithmetic::low_rank);
  if (most < least_room || plan.bytes + bytes(most) > spare || plan.subspace.capacity == rows)
    return usual;

  return [=, &context, seed = options.seed](const Kernel& kernel) {
    const std::optional<LowRankDraft> draft = find_draft(context, data, kernel, count, most, seed);
    if (!draft) return usual(kernel);
    const auto low_rank = [&](const Kernel& same) {
      return iterated_space(context, data, same, plan, *draft);
    };
    const auto after_all = [&context, usual, rows](const Kernel& same) {
      std::unique_ptr<Space> space = usual(same);
      warn_of_long_fit(context, rows, space->expected_seconds());
      return space;
    };
    return with_fallback(low_rank, after_all)(kernel);
  };
}

}  // namespace tcakit
