#include <map>

#include "base/input.h"
#include "base/machine.h"
#include "statistics/samples.h"
#include "tcakit/statistics.h"

namespace tcakit {
namespace {

// K on the rows of X, then Y, with no tile kept.
class Pooled {
 public:
  Pooled(const Context& context, const MatrixView& X, const MatrixView& Y, const Kernel& kernel)
      : context_(context),
        sample_(context, Rows(X, Y), kernel, "X above Y"),
        kernel_(context, X.rows + Y.rows, sample_.tiles(), 0) {}

  Mat apply(const Mat& block) {
    Mat image(block.rows(), block.cols());
    kernel_.apply(context_, block, image);
    finite(image.sum());
    return image;
  }

  Vec diagonal() const {
    const TileScratch<double> scratch(context_.serial());
    Vec values(kernel_.rows());
    for (Index i = 0; i < sample_.panels(); ++i) {
      const Index size = sample_.height(i);
      sample_.tiles()(i, i, scratch[0]);
      values.segment(i * tile_size, size) = tile_map(scratch[0], size, size).diagonal();
    }
    return values;
  }

  // The most by which rounding moves a squared MMD.
  double rounding() const { return 1e-13 * diagonal().cwiseAbs().mean(); }

  // A biased estimate, raised to 0 if only rounding made it negative.
  double floored(double estimate, double noise) const {
    return estimate < 0 && (sample_.definite() || estimate > -noise) ? 0 : estimate;
  }

 private:
  const Context& context_;
  Sample sample_;
  TileOperator<double> kernel_;
};

// e: 1/n₁ on the first sample's rows and −1/n₂ on the second's, so that MMD² = eᵀKe.
Vec mean_difference(Index first, Index second) {
  Vec e(first + second);
  e.head(first).setConstant(1 / static_cast<double>(first));
  e.tail(second).setConstant(-1 / static_cast<double>(second));
  return e;
}

// ‖Xᵀe‖², column by column. In eᵀKe, a large column whose means agree would drown the others.
double linear_mmd(const Context& context, const Rows& rows, const Vec& e) {
  const std::vector<Entry> centre = robust_centre(rows);
  std::map<Index, double> differences;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    merge_entries(entries, centre, [&](Index column, double value, double middle) {
      differences[column] += e(i) * (value - middle);
    });
  }
  double sum = 0;
  for (const auto& [column, difference] : differences) sum += difference * difference;
  return finite(sum);
}

double unbiased_mmd(Pooled& pooled, Index first, Index second) {
  Mat members = Mat::Zero(first + second, 2);
  members.col(0).head(first).setOnes();
  members.col(1).tail(second).setOnes();
  const Mat sums = pooled.apply(members);
  const Vec diagonal = pooled.diagonal();
  const auto n = static_cast<double>(first);
  const auto m = static_cast<double>(second);
  return (sums.col(0) - diagonal).head(first).sum() / (n * (n - 1)) +
         (sums.col(1) - diagonal).tail(second).sum() / (m * (m - 1)) -
         2 * sums.col(1).head(first).sum() / (n * m);
}

// The statistics are the observed one, then those of the permutations. A split that equals the
// observed one but for `rounding` counts as reaching it.
MmdTest test_from(std::vector<double> statistics, double rounding) {
  const double observed = statistics[0];
  const auto reaches = [&](double statistic) { return statistic >= observed - rounding; };
  const double p_value =
      real(std::count_if(statistics.begin(), statistics.end(), reaches)) / real(length(statistics));
  statistics.erase(statistics.begin());
  return {observed, p_value, std::move(statistics)};
}

// e for a split of whole groups.
Vec mean_difference(const Splits& splits, const std::vector<Index>& split) {
  const Index all_rows = length(splits.order()), rows = splits.rows_in(split);
  Vec e = Vec::Constant(all_rows, -1 / real(all_rows - rows));
  for (const Index unit : split) {
    for (Index k = splits.start(unit); k < splits.start(unit + 1); ++k) {
      e(splits.order()[k]) = 1 / real(rows);
    }
  }
  return e;
}

MmdTest exact_test(const Context& context, const MatrixView& X, const MatrixView& Y,
                   const Kernel& kernel, Index n_permutations, std::uint64_t seed,
                   const std::optional<Splits>& of_groups) {
  Pooled pooled(context, X, Y, kernel);
  // Column 0 of the first block is the observed split; each later column is a shuffle of it.
  Vec e = mean_difference(X.rows, Y.rows);
  const Index total = n_permutations + 1;
  const Index width = std::clamp<Index>(4'000'000 / e.size() / 32 * 32, 32, 256);
  Random random(seed);
  std::vector<double> statistics;
  statistics.reserve(total);
  for (Index done = 0; done < total; done += width) {
    Mat block(e.size(), std::min(width, total - done));
    context.cover(static_cast<double>(done) / static_cast<double>(total),
                  static_cast<double>(done + block.cols()) / static_cast<double>(total));
    for (Index column = 0; column < block.cols(); ++column) {
      block.col(column) = e;
      if (of_groups) {
        e = mean_difference(*of_groups, of_groups->draw(random));
        continue;
      }
      for (Index i = e.size() - 1; i > 0; --i) std::swap(e(i), e(random.below(i + 1)));
    }
    const RowVec values = block.cwiseProduct(pooled.apply(block)).colwise().sum();
    statistics.insert(statistics.end(), values.begin(), values.end());
  }

  const double rounding = pooled.rounding();
  for (double& statistic : statistics) statistic = pooled.floored(statistic, rounding);
  MmdTest test = test_from(std::move(statistics), rounding);
  if (kernel.type == KernelType::linear && !kernel.function) {
    test.statistic = linear_mmd(context, Rows(X, Y), mean_difference(X.rows, Y.rows));
  }
  return test;
}

std::optional<Splits> checked_splits(const Context& context, Index first, Index second,
                                     Span<std::int32_t> groups) {
  if (groups.empty()) return std::nullopt;
  require(groups.size == first + second, "groups has ", groups.size, " entries, but X and Y have ",
          first + second, " rows together");
  Splits splits(first, groups);
  if (splits.least_p_value() > 0.05) {
    context.warn(Warning::Kind::data,
                 text("there are so few groups that no difference can give a p-value much below ",
                      splits.least_p_value()));
  }
  return splits;
}

LandmarkMmd on_landmarks(const Context& context, const MatrixView& X, const MatrixView& Y,
                         const Kernel& kernel, Index n_landmarks, std::uint64_t seed,
                         const std::optional<Splits>& of_groups = {}) {
  require(kernel.type != KernelType::precomputed,
          "n_landmarks needs the rows themselves, not kernel='precomputed'");
  const Rows rows(X, Y);
  return {context,     rows, X.rows,   kernel_for_statistic(context, rows, kernel),
          n_landmarks, seed, of_groups};
}

}  // namespace

double mmd(const MatrixView& X, const MatrixView& Y, const Kernel& kernel, Estimate estimate,
           const Runtime& runtime, std::optional<Index> n_landmarks, std::uint64_t seed) {
  const Context context(runtime);
  context.enter("mmd");
  check_samples(context, X, Y);
  require(estimate == Estimate::biased || std::min(X.rows, Y.rows) > 1,
          "the unbiased MMD needs 2 rows or more in both X and Y");
  if (n_landmarks) {
    LandmarkMmd approximate = on_landmarks(context, X, Y, kernel, *n_landmarks, seed);
    const double biased = approximate.statistics(0)[0];
    return finite(estimate == Estimate::biased ? biased : biased - approximate.bias());
  }
  Pooled pooled(context, X, Y, kernel);
  if (estimate == Estimate::unbiased) return unbiased_mmd(pooled, X.rows, Y.rows);
  const Vec e = mean_difference(X.rows, Y.rows);
  if (kernel.type == KernelType::linear && !kernel.function)
    return linear_mmd(context, Rows(X, Y), e);
  const double biased = e.dot(pooled.apply(e).col(0));
  return biased < 0 ? pooled.floored(biased, pooled.rounding()) : biased;
}

MmdTest mmd_test(const MatrixView& X, const MatrixView& Y, const Kernel& kernel,
                 Index n_permutations, std::uint64_t seed, const Runtime& runtime,
                 std::optional<Index> n_landmarks, Span<std::int32_t> groups) {
  const Context context(runtime);
  context.enter("mmd");
  require(n_permutations >= 1, "n_permutations=", n_permutations, " must be at least 1");
  const Index room = free_memory() / static_cast<Index>(sizeof(double));
  require(n_permutations < room, "n_permutations=", n_permutations,
          " is too many: the free memory holds a null distribution of ", room, " values");
  check_samples(context, X, Y);
  const std::optional<Splits> of_groups = checked_splits(context, X.rows, Y.rows, groups);
  if (!n_landmarks) return exact_test(context, X, Y, kernel, n_permutations, seed, of_groups);
  std::vector<double> statistics =
      on_landmarks(context, X, Y, kernel, *n_landmarks, seed, of_groups).statistics(n_permutations);
  // Whitening magnifies the rounding of the sums, to about this share of a statistic.
  constexpr double rounding_share = 1e-9;
  const double rounding = rounding_share * finite(statistics[0]);
  return test_from(std::move(statistics), rounding);
}

}  // namespace tcakit
