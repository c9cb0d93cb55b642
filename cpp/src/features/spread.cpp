#include "features/spread.h"

#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// If the others leave less than this share of a feature's variance, the sums lose half its digits.
constexpr double doubtful_share = 1e-7;

}  // namespace

Mat on_pivots(const Context& context, const PivotedCholesky& factor) {
  Mat combinations = factor.factor;
  if (combinations.size() > 0) solve_lower_transposed(context, factor.lower(), combinations);
  return combinations;
}

Spread::Spread(const Context& context, const FeatureMap& map, const Moments& moments)
    : context_(context), map_(map), moments_(moments) {
  const RowVec variances = moments.scatter.diagonal().cwiseMax(0);
  const bool mixed = map.recombined();
  row_mean_ = map.shift() + (mixed ? RowVec(moments.mean * map.backward()) : moments.mean);
  column_spreads_ =
      (mixed ? RowVec(variances * map.backward().cwiseAbs2()) : variances).cwiseSqrt();
  column_lengths_ =
      (column_spreads_.cwiseAbs2() + moments.count * row_mean_.cwiseAbs2()).cwiseSqrt();

  // The input's errors add up at random. Those of recombining it may all have one sign.
  const RowVec& lengths = column_lengths_;
  data_noise_ =
      mixed
          ? RowVec(map.precision() * (lengths.cwiseAbs2() * map.forward().cwiseAbs2()).cwiseSqrt() +
                   4 * epsilon * lengths * map.forward().cwiseAbs())
          : RowVec(map.precision() * lengths);
  factor_ = pivoted_cholesky(context, moments.scatter,
                             data_noise_.cwiseAbs2() + lost_share * variances.transpose());
}

Eigen::Array<bool, Eigen::Dynamic, 1> Spread::doubtful() const {
  const Eigen::ArrayXd limits = doubtful_share * moments_.scatter.diagonal();
  return factor_.left.array() < limits && data_noise_.array().square() < limits;
}

bool Spread::in_doubt() const { return doubtful().any(); }

double Spread::hidden_variance() const {
  Vec hidden = doubtful().select(lost_share * moments_.scatter.diagonal(), 0);
  hidden(factor_.pivots).setZero();
  return hidden.sum();
}

void Spread::separate(FeatureMap& map) const {
  const Index width = map.width();
  const PivotedCholesky clear =
      pivoted_cholesky(context_, moments_.scatter,
                       data_noise_.cwiseAbs2() + doubtful_share * moments_.scatter.diagonal());
  Mat shared = Mat::Zero(width, width);
  shared(clear.pivots, all) = on_pivots(context_, clear);
  shared(all, clear.pivots).setZero();
  map.recombine(context_, Mat::Identity(width, width) - shared,
                Mat::Identity(width, width) + shared);
}

Mat Spread::components(const Rows& rows, Span<double> weights, const Mat& coordinates) const {
  Mat of_pivots = coordinates.bottomRows(rank());
  solve_lower_transposed(context_, factor_.lower(), of_pivots);
  Mat of_features = Mat::Zero(map_.width(), coordinates.cols());
  of_features(factor_.pivots, all) = of_pivots;
  const RowVec offset = coordinates.row(0) / std::sqrt(moments_.count) -
                        product(context_, moments_.mean, of_features);

  Mat result(rows.count(), coordinates.cols());
  parallel_blocks(context_, rows.count(), tile_size, [&](Index first, Index size, int) {
    Mat features(size, map_.width());
    map_.fill(context_.serial(), rows.slice(first, size), features);
    multiply(context_.serial(), features, of_features, result.middleRows(first, size));
    result.middleRows(first, size).rowwise() += offset;
  });
  scale_rows(context_, result, weights);
  return result;
}

}  // namespace tcakit
