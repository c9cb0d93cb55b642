#pragma once

#include "base/random.h"
#include "kernel/feature_map.h"
#include "kernel/tile_operator.h"

namespace tcakit {

// Rows and their kernel, ready for the tile loop. With a precomputed kernel, the rows are its
// matrix.
class Sample : NonCopyable {
 public:
  // `name` is for errors.
  Sample(const Context& context, const Rows& rows, const Kernel& given, const char* name);

  // Whether all rows are equal.
  bool constant() const { return constant_; }
  // Whether no kernel matrix can have a negative eigenvalue. A biased statistic is then a squared
  // length, and only rounding can take it below 0.
  bool definite() const { return is_semidefinite(kernel_); }
  bool linear() const { return kernel_.type == KernelType::linear; }

  Index panels() const { return ceil_div(count_, tile_size); }
  Index height(Index panel) const { return std::min(tile_size, count_ - panel * tile_size); }
  const TileOperator<double>::Fill& tiles() const { return tiles_; }

 private:
  Index count_;
  bool constant_;
  Kernel kernel_;
  std::optional<PackedRows<double>> packed_;
  TileOperator<double>::Fill tiles_;
};

// Checks a kernel that is not precomputed, and gives it its gamma.
Kernel kernel_for_statistic(const Context& context, const Rows& rows, Kernel kernel);

// Refuses a statistic that has overflowed.
double finite(double statistic);

// The ways in which a permutation test deals the pooled rows of two samples.

// The rows are in units, each of which a split moves as a whole. A split is the list of the units
// on one side, in increasing order.
class Splits {
 public:
  // For independent rows. Each sample is cut into units at random, so that a split costs little,
  // and the few rows that are left over stay in their sample.
  Splits(Index first_rows, Index second_rows, Random& random);
  // A unit is a group's rows in one sample. A group that both samples have is a pair of units,
  // which only change places with each other.
  Splits(Index first_rows, Span<std::int32_t> groups);

  Index units() const { return length(starts_) - 1; }
  // The rows, unit after unit.
  const std::vector<Index>& order() const { return order_; }
  // Where a unit begins in that order. It ends where the next one begins.
  Index start(Index unit) const { return starts_[unit]; }
  Index rows_in(const std::vector<Index>& split) const;

  // The split that the samples themselves are. It holds the first units.
  std::vector<Index> observed() const;
  std::vector<Index> draw(Random& random) const;
  // The chance that a draw is the observed split or its mirror image, which no p-value can beat.
  double least_p_value() const;

 private:
  std::vector<Index> order_, starts_{0};
  Index observed_units_ = 0;
  std::vector<Index> free_, fixed_;  // Fixed units are on the observed side in every split.
  std::vector<std::pair<Index, Index>> pairs_;
  Index drawn_ = 0;  // of the free units
};

// MMD under the Nyström kernel, in time that is linear in the rows. The landmarks are drawn from
// both samples pooled, with no regard to which sample a row is in. Under the null hypothesis every
// split of the rows is then still as likely as the observed one, so a test keeps its level.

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
