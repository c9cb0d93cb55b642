#pragma once

// MMD under the Nyström kernel, in time that is linear in the rows. The landmarks are drawn from
// both samples pooled, with no regard to which sample a row is in. Under the null hypothesis every
// split of the rows is then still as likely as the observed one, so a test keeps its level.

#include "base/random.h"
#include "kernel/feature_map.h"

namespace tcakit {

class LandmarkMmd {
 public:
  // `pooled` holds the `first_rows` of one sample, then the other. The kernel must have its gamma.
  LandmarkMmd(const Context& context, const Rows& pooled, Index first_rows, const Kernel& kernel,
              Index n_landmarks, std::uint64_t seed);

  // The biased statistic of the observed split, then of so many random ones.
  std::vector<double> statistics(Index n_permutations);
  // By how much the biased statistic is too large on average.
  double bias() const;

 private:
  // The groups that some splits give to the smaller sample, each list in increasing order.
  using Splits = std::vector<std::vector<Index>>;

  Rows in_order(Index first, Index count) const;
  // The sums of the features of `count` groups, from group `first` on.
  Mat group_sums(Index first, Index count) const;
  // One sweep over the rows.
  Vec statistics_of(const Splits& splits) const;
  // The squared length of each row in the kernel's feature space, for differences of features.
  Vec squared_lengths(const Mat& differences) const;

  const Context& context_;
  Rows pooled_;
  Random random_;
  FeatureMap map_;
  Index sizes_[2];  // of the smaller sample, and of the larger
  // Splits move whole groups of rows, so that they cost little beside the features. Each sample is
  // cut into groups at random, and the few rows that are left over stay in their sample.
  Index group_size_;
  // The smaller sample's groups, the larger one's, then what is left over of each.
  std::vector<Index> order_;
};

}  // namespace tcakit
