#pragma once

// The routes that need only sums over the rows: features and nystrom, in memory or in chunks.

#include <functional>

#include "features/feature_sums.h"
#include "space/space.h"

namespace tcakit {

// Where a summed space gets its sums.
struct SumSource {
  std::function<FeatureSums(const FeatureMap&, const Sweep&)> sum;
  // The rows, if they are at hand. Without them there is one sweep, and W is not formed.
  std::optional<Rows> rows{};
  Span<double> weights{};
};

// Sums over rows in this process. What they point to must outlive the result.
SumSource local_sums(const Context& context, const Rows& rows, Span<double> weights);

struct SummedPlan {
  bool approximate = false;  // the Nyström route
  // Whether there is memory and time to solve from factors, if the quick solve has too much
  // rounding.
  bool may_factor = false;
  double bytes = 0;
  // Whether the tolerance leaves room for sums in single precision: see rounded_sums.h.
  bool may_round = false;
  // For pivots that stand for the true kernel: the norm of K − K̂, which counts as an error.
  double remainder = 0;
};

// For a map of `width` features on rows of `cols`. `rows` is 0 where no W is formed.
SummedPlan plan_summed(Index rows, Index cols, Index width, const Demand& demand, Index count,
                       double spare, bool own_features);

std::unique_ptr<Space> summed_space(const Context& context, FeatureMap map, SumSource source,
                                    const SummedPlan& plan);

}  // namespace tcakit
