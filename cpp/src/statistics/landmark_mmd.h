#pragma once

// MMD under the Nyström kernel, in time that is linear in the rows. The landmarks are drawn from
// both samples pooled, with no regard to which sample a row is in. Under the null hypothesis every
// split of the rows is then still as likely as the observed one, so a test keeps its level.

#include "kernel/feature_map.h"
#include "statistics/splits.h"

namespace tcakit {

class LandmarkMmd {
 public:
  // `pooled` holds the `first_rows` of one sample, then the other. The kernel must have its gamma.
  // Without `of_groups`, the rows are taken to be independent.
  LandmarkMmd(const Context& context, const Rows& pooled, Index first_rows, const Kernel& kernel,
              Index n_landmarks, std::uint64_t seed, const std::optional<Splits>& of_groups);

  // The biased statistic of the observed split, then of so many random ones.
  std::vector<double> statistics(Index n_permutations);
  // By how much the biased statistic is too large on average, if there are no groups.
  double bias() const;

 private:
  Rows in_order(Index first, Index count) const;
  // The sums of the features of the units from `first` to before `end`.
  Mat unit_sums(Index first, Index end) const;
  // One sweep over the rows.
  Vec statistics_of(const std::vector<std::vector<Index>>& splits) const;
  // The squared length of each row in the kernel's feature space, for differences of features.
  Vec squared_lengths(const Mat& differences) const;

  const Context& context_;
  Rows pooled_;
  Random random_;
  FeatureMap map_;
  Splits splits_;
};

}  // namespace tcakit
