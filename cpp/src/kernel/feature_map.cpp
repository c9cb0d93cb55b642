#include "kernel/feature_map.h"

#include <unordered_map>

#include "base/input.h"
#include "base/random.h"
#include "kernel/function.h"
#include "kernel/tile.h"
#include "linalg/factor.h"

namespace tcakit {
namespace {

// A kernel is not semidefinite if the pivots leave less than this share, which no rounding
// explains.
constexpr double indefinite_share = -1e-4;
// The last components are faint if the wanted number of pivots leave under this share of the trace.
// Sums of squares were then measured to put them off by 1e-7 and more.
constexpr double faint_share = 0.1;
// That matters only if some landmark is also this near to the span of the others.
constexpr double nearly_redundant = 1e-7;

// Whether the pivots span the other rows in each feature, judged on that feature's own scale. One
// random combination of the others stands for them all.
bool spans_each_feature(const Context& context, const Rows& rows, const PivotedCholesky& factor) {
  Random random(0);
  Mat mixture(rows.count(), 1);
  for (Index i = 0; i < rows.count(); ++i) mixture(i, 0) = 2 + random.symmetric();
  mixture(factor.pivots, all).setZero();
  Mat on_pivots = product(context, factor.factor, mixture);
  solve_lower_transposed(context, factor.lower(), on_pivots);
  mixture(factor.pivots, all) = -on_pivots;

  struct Leftover {
    double left = 0, size = 0;
  };
  std::unordered_map<Index, Leftover> features;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    rows.read(i, entries);
    for (const Entry& entry : entries) {
      Leftover& feature = features[entry.column];
      feature.left += mixture(i, 0) * entry.value;
      feature.size += std::abs(entry.value);
    }
  }
  return std::all_of(features.begin(), features.end(), [](const auto& feature) {
    // Rounding in single precision leaves this much of rows that are truly dependent.
    constexpr double rounding = 1e-6;
    return std::abs(feature.second.left) <= rounding * feature.second.size;
  });
}

}  // namespace

FeatureMap::FeatureMap(const Rows& rows, Kernel kernel)
    : kernel_(std::move(kernel)),
      cols_(rows.cols()),
      precision_(rows.single_precision() ? std::numeric_limits<float>::epsilon() : epsilon) {}

FeatureMap FeatureMap::own_features(const Context& context, const Rows& sample,
                                    const Kernel& kernel) {
  FeatureMap map(sample, kernel);
  const Mat rows = kernel_rows(sample, kernel).to_dense(context);
  // Measured from one row, so that a constant column becomes exactly 0.
  map.shift_ = rows.row(0) + (rows.rowwise() - rows.row(0)).colwise().mean();
  return map;
}

FeatureMap FeatureMap::on_landmarks(const Context& context, const Rows& landmarks,
                                    const Kernel& kernel) {
  if (!needs_landmarks(kernel, landmarks.cols(), landmarks.count())) {
    return own_features(context, landmarks, kernel);
  }
  FeatureMap map(landmarks, kernel);
  const Rows rows = kernel_rows(landmarks, kernel);
  if (kernel.type == KernelType::function) {
    map.landmarks_ = std::make_shared<OwnedRows>(context, rows, rows.sparse());
  } else {
    map.landmarks_ =
        std::make_shared<PackedRows<double>>(context, rows, packing_for(rows, kernel.type));
  }
  map.landmark_kernel_.resize(rows.count(), rows.count());
  map.fill_kernel(context, rows, map.landmark_kernel_);
  if (kernel.type == KernelType::function) {
    check_symmetric(context, Rows(view_of(map.landmark_kernel_)), "the kernel function's matrix");
  }
  map.shift_ = map.landmark_kernel_.colwise().mean();
  return map;
}

FeatureMap FeatureMap::within_span(const Context& context, const Rows& spanning,
                                   const Kernel& kernel) {
  FeatureMap map = own_features(context, spanning, kernel);
  Mat columns = kernel_rows(spanning, kernel).to_dense(context).transpose();
  // What is left of a feature counts only if it is above the rounding of that feature's values.
  const Vec floors = 8 * map.precision_ * columns.rowwise().norm();
  const Mat basis = PivotedQr(context, std::move(columns), {floors, {}}).basis(context);
  map.recombine(context, basis, basis.transpose());
  return map;
}

bool FeatureMap::needs_landmarks(const Kernel& kernel, Index cols, Index n_landmarks) {
  require(kernel.type != KernelType::precomputed,
          "n_landmarks needs a kernel that can be computed, not kernel='precomputed'");
  require(is_semidefinite(kernel),
          "n_landmarks needs a positive semidefinite kernel: for poly, coef0=", kernel.coef0,
          " must not be negative and degree=", kernel.degree, " must be whole");
  require(kernel.type != KernelType::primal || cols <= n_landmarks, "n_landmarks=", n_landmarks,
          " cannot approximate kernel='primal' on ", cols, " features; leave n_landmarks unset");
  return !is_dot_kernel(kernel.type) || cols > n_landmarks;
}

double FeatureMap::landmark_bytes(const Context& context, const Rows& rows, const Kernel& kernel,
                                  Index n_landmarks) {
  if (kernel.type == KernelType::function) {
    return OwnedRows::bytes(rows) * real(n_landmarks) / real(rows.count()) + function_bytes(rows);
  }
  const Index in_use = n_landmarks + tile_size * (context.threads() + 1);
  return packed_bytes(rows, 8) * real(in_use) / real(round_up(rows.count(), tile_size));
}

void FeatureMap::factor_landmarks(const Context& context, const Rows& landmarks, Index count) {
  if (!has_landmarks()) return;
  const Vec diagonal = landmark_kernel_.diagonal().cwiseAbs();
  const PivotedCholesky factor =
      pivoted_cholesky(context, landmark_kernel_, redundant_landmark * diagonal);
  require(factor.left.minCoeff() >= indefinite_share * diagonal.maxCoeff(),
          "landmarks need a positive semidefinite kernel, and this one is not; leave n_landmarks "
          "and landmarks unset");
  require(!factor.pivots.empty(), "the kernel is 0 on every landmark; raise n_landmarks");
  pivots_ = factor.pivots;
  lower_ = factor.lower();
  loses_features_ = is_dot_kernel(kernel_.type) && length(pivots_) < landmarks.count() &&
                    !spans_each_feature(context, kernel_rows(landmarks, kernel_), factor);

  const Index rank = length(pivots_);
  const double rest = factor.factor.bottomRows(rank - std::min(count, rank)).squaredNorm();
  const Vec shares = factor.left(pivots_).cwiseQuotient(diagonal(pivots_));
  least_pivot_share_ = shares.minCoeff();
  if (rest < faint_share * diagonal.sum() && least_pivot_share_ < nearly_redundant) {
    whiten_features(context);
  }
}

void FeatureMap::adopt_pivots(const Context& context, std::vector<Index> pivots, bool whitens) {
  pivots_ = std::move(pivots);
  lower_ = landmark_kernel_(pivots_, pivots_);
  require(cholesky(context, lower_), "the landmarks' kernel is another here than in the fit");
  lower_.triangularView<Eigen::StrictlyUpper>().setZero();
  if (whitens) whiten_features(context);
}

void FeatureMap::whiten_features(const Context& context) {
  const Index rank = length(pivots_);
  Mat inverse = Mat::Identity(rank, rank);
  solve_lower_transposed(context, lower_, inverse);
  forward_.setZero(shift_.size(), rank);
  forward_(pivots_, all) = inverse;
}

void FeatureMap::round_landmarks(const Context& context) {
  rounded_landmarks_ = rounded_copy(context, *std::get<Anchors<double>>(landmarks_));
  // The shift that is taken off must be the one that is later put back.
  shift_ = shift_.cast<float>().cast<double>();
}

Mat FeatureMap::whitened_kernel(const Context& context, const Mat& rows) const {
  Mat columns = rows(all, pivots_).transpose();
  if (columns.size() > 0) solve_lower(context, lower_, columns);
  return columns.transpose();
}

Mat FeatureMap::kernel_weights(const Context& context, Mat weights) const {
  if (weights.size() > 0) solve_lower_transposed(context, lower_, weights);
  Mat padded = Mat::Zero(shift_.size(), weights.cols());
  padded(pivots_, all) = weights;
  return padded;
}

void FeatureMap::recombine(const Context& context, const Mat& mix, const Mat& inverse) {
  backward_ = recombined() ? product(context, inverse, backward_) : inverse;
  forward_ = recombined() ? product(context, forward_, mix) : mix;
}

void FeatureMap::fill_kernel(const Context& context, const Rows& rows, MatRef out) const {
  if (const auto* plain = std::get_if<PlainAnchors>(&landmarks_)) {
    function_block(context, kernel_.function, rows, (*plain)->rows(), out);
  } else {
    kernel_block(context, kernel_, rows, *std::get<Anchors<double>>(landmarks_), output_of(out));
  }
}

void FeatureMap::fill(const Context& context, const Rows& rows, MatRef out) const {
  const Rows scaled = kernel_rows(rows, kernel_);
  const auto fill_rows = [&](const Context& runner, Index first, Index size) {
    Mat unmixed(recombined() ? size : 0, shift_.size());
    MatRef plain = recombined() ? MatRef(unmixed) : MatRef(out.middleRows(first, size));
    if (has_landmarks()) {
      fill_kernel(runner, scaled.slice(first, size), plain);
    } else {
      scaled.read(first, plain);
    }
    for (Index i = 0; i < size; ++i) plain.row(i) -= shift_;
    if (recombined()) multiply(runner, unmixed, forward_, out.middleRows(first, size));
  };
  for_kernel_blocks(context, kernel_, rows.count(),
                    round_up(rows_per_task(shift_.size()), tile_size), fill_rows);
}

template <class T>
void FeatureMap::for_tiles(const Context& context, const Rows& rows, const PackedRows<T>& landmarks,
                           const Visit<T>& visit) const {
  const Eigen::Matrix<T, 1, Eigen::Dynamic> shift = shift_.cast<T>();
  const Buffer<T> memory(tile_area);
  for (Index first = 0; first < rows.count(); first += tile_size) {
    const Index size = std::min(tile_size, rows.count() - first);
    const PackedRows<T> panel(context, kernel_rows(rows, kernel_).slice(first, size),
                              landmarks.packing());
    for (Index k = 0; k < landmarks.panels(); ++k) {
      kernel_tile<T>(context, kernel_, {panel, 0, landmarks, k}, memory.data());
      StridedMap<T> tile(memory.data(), size, landmarks.height(k), Eigen::OuterStride<>(tile_size));
      context.loops<T>().subtract_row(memory.data(), size, tile.cols(), &shift(k * tile_size));
      visit(first, k * tile_size, tile);
    }
  }
}

void FeatureMap::for_pieces(const Context& context, const Rows& rows,
                            const Visit<double>& visit) const {
  const auto* const packed = std::get_if<Anchors<double>>(&landmarks_);
  if (packed != nullptr && !recombined()) {
    for_tiles(context, rows, **packed, visit);
    return;
  }
  const Index step = kernel_.type == KernelType::function ? function_side : tile_size;
  const Buffer<double> memory(step * width());
  for (Index first = 0; first < rows.count(); first += step) {
    MatMap piece(memory.data(), std::min(step, rows.count() - first), width(),
                 Eigen::OuterStride<>(width()));
    fill(context, rows.slice(first, piece.rows()), piece);
    visit(first, 0, piece);
  }
}

void FeatureMap::for_rounded_pieces(const Context& context, const Rows& rows,
                                    const Visit<float>& visit) const {
  for_tiles(context, rows, *rounded_landmarks_, visit);
}

void FeatureMap::fill(const Context& context, const Rows& rows, const RoundedBlock& out) const {
  parallel_blocks(context, rows.count(), tile_size, [&](Index top, Index size, int) {
    for_rounded_pieces(context.serial(), rows.slice(top, size),
                       [&](Index first, Index left, const auto& piece) {
                         out.band(left / tile_size).middleRows(top + first, piece.rows()) = piece;
                       });
  });
}

double FeatureMap::trace(const Context& context, const Rows& rows, Span<double> weights) const {
  if (const auto* plain = std::get_if<PlainAnchors>(&landmarks_)) {
    return function_trace(context, kernel_.function, rows, (*plain)->view().sparse(), weights);
  }
  return kernel_trace(kernel_, kernel_rows(rows, kernel_), weights);
}

}  // namespace tcakit
