#include "statistics/landmark_mmd.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "base/machine.h"
#include "base/parallel.h"
#include "linalg/cholesky.h"

namespace tcakit {
namespace {

// The smaller sample has at least this many groups, or a group for each row. The null distribution
// is then that of single rows, but for a spread that is a few percent off.
constexpr Index least_groups = 512;
// The rows whose features are in hand at once, and the splits that share a sweep.
constexpr Index rows_in_hand = 1024;
constexpr Index splits_per_sweep = 2048;
// The rows of each sample whose spread gives the bias.
constexpr Index rows_for_bias = 4096;

FeatureMap landmark_map(const Context& context, const Rows& pooled, const Kernel& kernel,
                        Index n_landmarks, Random& random) {
  require(n_landmarks >= 1, "n_landmarks=", n_landmarks, " must be at least 1");
  const Index count = std::min(n_landmarks, pooled.count());
  const bool needed = FeatureMap::needs_landmarks(kernel, pooled.cols(), count);
  const double width = real(needed ? count : pooled.cols());
  const double bytes = 8 * width * ((needed ? 4 * width : real(count)) + 3 * real(rows_for_bias));
  require(bytes < real(free_memory()), "n_landmarks=", n_landmarks, " is too many: it needs ",
          bytes, " bytes, and ", free_memory(), " are free");
  const Rows landmarks = pooled.select_owned(random.subset(pooled.count(), count));
  FeatureMap map = FeatureMap::on_landmarks(context, landmarks, kernel);
  map.factor_landmarks(context, landmarks, 0);
  return map;
}

// `count` numbers from `first` on, in random order.
std::vector<Index> shuffled(Index first, Index count, Random& random) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  for (Index i = count - 1; i > 0; --i) std::swap(numbers[i], numbers[random.below(i + 1)]);
  return numbers;
}

}  // namespace

LandmarkMmd::LandmarkMmd(const Context& context, const Rows& pooled, Index first_rows,
                         const Kernel& kernel, Index n_landmarks, std::uint64_t seed)
    : context_(context),
      pooled_(pooled),
      random_(seed),
      map_(landmark_map(context, pooled, kernel, n_landmarks, random_)),
      sizes_{std::min(first_rows, pooled.count() - first_rows),
             std::max(first_rows, pooled.count() - first_rows)},
      group_size_(std::max<Index>(sizes_[0] / least_groups, 1)) {
  const bool first_is_smaller = first_rows == sizes_[0];
  order_ = shuffled(first_is_smaller ? 0 : first_rows, sizes_[0], random_);
  const std::vector<Index> larger = shuffled(first_is_smaller ? first_rows : 0, sizes_[1], random_);
  const auto left_over = larger.end() - sizes_[1] % group_size_;
  order_.insert(order_.end() - sizes_[0] % group_size_, larger.begin(), left_over);
  order_.insert(order_.end(), left_over, larger.end());
}

Rows LandmarkMmd::in_order(Index first, Index count) const {
  return pooled_.select({order_.data() + first, count});
}

Mat LandmarkMmd::group_sums(Index first, Index count) const {
  Mat sums = Mat::Zero(count, map_.width());
  Mat features(rows_in_hand, map_.width());
  for (Index top = 0; top < count * group_size_; top += rows_in_hand) {
    const Index rows = std::min(rows_in_hand, count * group_size_ - top);
    map_.fill(context_, in_order(first * group_size_ + top, rows), features.topRows(rows));
    parallel_blocks(context_, sums.cols(), 256, [&](Index left, Index cols, int) {
      for (Index i = 0; i < rows; ++i) {
        sums.row((top + i) / group_size_).segment(left, cols) +=
            features.row(i).segment(left, cols);
      }
    });
  }
  return sums;
}

Vec LandmarkMmd::statistics_of(const Splits& splits) const {
  const Index groups = sizes_[0] / group_size_ + sizes_[1] / group_size_;
  const Index step = std::max<Index>(4 * rows_in_hand / group_size_, 1);
  Mat smaller = Mat::Zero(length(splits), map_.width());
  RowVec total = RowVec::Zero(map_.width());
  for (Index first = 0; first < groups; first += step) {
    context_.advance(real(first) / real(groups));
    const Mat sums = group_sums(first, std::min(step, groups - first));
    total += sums.colwise().sum();
    parallel_for(context_, length(splits), [&](Index s, int) {
      auto group = std::lower_bound(splits[s].begin(), splits[s].end(), first);
      for (; group != splits[s].end() && *group < first + sums.rows(); ++group) {
        smaller.row(s) += sums.row(*group - first);
      }
    });
  }

  Index first = groups * group_size_;
  for (const Index sample : {0, 1}) {
    Mat left_over(sizes_[sample] % group_size_, map_.width());
    map_.fill(context_, in_order(first, left_over.rows()), left_over);
    first += left_over.rows();
    const RowVec sum = left_over.colwise().sum();
    total += sum;
    if (sample == 0) smaller.rowwise() += sum;
  }
  return squared_lengths(smaller / real(sizes_[0]) + (smaller.rowwise() - total) / real(sizes_[1]));
}

Vec LandmarkMmd::squared_lengths(const Mat& differences) const {
  if (!map_.has_landmarks()) return differences.rowwise().squaredNorm();
  Mat whitened = differences(all, map_.pivots()).transpose();
  solve_lower(context_, map_.lower(), whitened);
  return whitened.colwise().squaredNorm();
}

std::vector<double> LandmarkMmd::statistics(Index n_permutations) {
  const Index chosen = sizes_[0] / group_size_;
  const Index total = n_permutations + 1;
  std::vector<double> values;
  values.reserve(total);
  while (length(values) < total) {
    Splits splits(std::min(splits_per_sweep, total - length(values)));
    context_.cover(real(length(values)) / real(total),
                   real(length(values) + length(splits)) / real(total));
    for (std::vector<Index>& split : splits) {
      context_.poll();
      const bool observed = values.empty() && &split == splits.data();
      split = random_.subset(observed ? chosen : chosen + sizes_[1] / group_size_, chosen);
    }
    const Vec found = statistics_of(splits);
    values.insert(values.end(), found.begin(), found.end());
  }
  return values;
}

// A mean of n rows has the variance of a row over n. A large sample's comes from some of its rows.
double LandmarkMmd::bias() const {
  double sum = 0;
  Index first = 0;
  for (const Index size : sizes_) {
    const Index grouped = size - size % group_size_;
    Mat features(std::min(grouped, rows_for_bias), map_.width());
    map_.fill(context_, in_order(first, features.rows()), features);
    first += grouped;
    features.rowwise() -= RowVec(features.colwise().mean());
    sum += squared_lengths(features).sum() / real((features.rows() - 1) * size);
  }
  return sum;
}

}  // namespace tcakit
