#include "predict/view.h"

#include <cmath>
#include <utility>

#include "base/check.h"
#include "base/input.h"
#include "graph/laplacian.h"
#include "graph/neighbors.h"
#include "kernel/gamma.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// A component with less than this share of the first one's variance is mostly rounding error.
constexpr double faintest_component = 1e-10;
// A row has this many neighbours, or fewer in a sample so small that they would span its classes.
constexpr Index most_neighbors = 10, rows_per_neighbor = 20;

// D^−½ (D − M) D^−½, where M is 1 between two rows if either is a neighbour of the other.
SparseMatrix normalised_laplacian(const Context& context, const Rows& rows) {
  const Index k = std::clamp<Index>(rows.count() / rows_per_neighbor, 1, most_neighbors);
  Neighbors neighbors = neighbors_within(context, rows, k);
  // An edge of length 0 has weight 1.
  std::fill(neighbors.squared_distances.begin(), neighbors.squared_distances.end(), 0.0);
  SparseMatrix laplacian = heat_laplacian(context, neighbors, 1.0);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index i = 0; i < laplacian.rows; ++i) {
      for (std::int64_t e = laplacian.offsets[i]; e < laplacian.offsets[i + 1]; ++e) {
        visit(i, laplacian.columns[e], laplacian.values[e]);
      }
    }
  };
  Vec degrees(rows.count());
  for_each_entry([&](Index i, Index j, double value) {
    if (i == j) degrees(i) = value;
  });
  for_each_entry(
      [&](Index i, Index j, double& value) { value /= std::sqrt(degrees(i) * degrees(j)); });
  return laplacian;
}

}  // namespace

View::View(const Context& context, const Examples& examples, const Columns& columns,
           Rescaling rescaling, const ViewKernel& kernel)
    : examples_(&examples),
      columns_(&columns),
      rescaling_(std::move(rescaling)),
      map_(map_on_landmarks(context, kernel)),
      axes_(principal_axes(context, kernel.all_components)),
      sample_(examples.count(), axes_.cols()) {
  for_each_block(context, 0, examples.count(), block_rows(), [&](Index first, Index size) {
    sample_.middleRows(first, size) =
        features_of(context, map_, axes_, block(context, first, size));
  });
}

// The trailing three fifths of a smooth kernel's components add time and no accuracy.
Index View::width_bound(Index landmarks, bool all_components) {
  constexpr Index always_kept = 400;
  return all_components ? landmarks : std::min(landmarks, std::max(always_kept, landmarks * 2 / 5));
}

Block View::block(const Context& context, Index first, Index size) const {
  return {context, *columns_, examples_->rows.slice(first, size), rescaling_,
          &examples_->domains[first]};
}

Block View::landmarks(const Context& context) const {
  std::vector<std::int32_t> domains;
  domains.reserve(examples_->landmarks.size());
  for (const Index i : examples_->landmarks) domains.push_back(examples_->domains[i]);
  return {context, *columns_, examples_->rows.select(examples_->landmarks), rescaling_,
          domains.data()};
}

FeatureMap View::map_on_landmarks(const Context& context, const ViewKernel& kernel) const {
  context.enter("features");
  const Block held = landmarks(context);
  require(first_distinct_row(context, held.rows()).has_value(), "all ", held.rows().count(),
          " landmarks are equal rows; raise n_landmarks");
  Kernel resolved;
  resolved.type = kernel.type;
  resolved = with_gamma(context, held.rows(), resolved);
  if (resolved.gamma) *resolved.gamma *= kernel.sharpness;
  return FeatureMap::on_landmarks(context, held.rows(), resolved);
}

Mat View::principal_axes(const Context& context, bool all_components) const {
  if (!map_.has_landmarks()) {
    // A linear kernel on few columns: they are the features.
    double squares = 0;
    for_each_block(context, 0, examples_->count(), block_rows(), [&](Index first, Index size) {
      Mat centred(size, map_.width());
      map_.fill(context, block(context, first, size).rows(), centred);
      squares += centred.squaredNorm();
    });
    return Mat::Identity(map_.width(), map_.width()) *
           std::sqrt(real(examples_->count()) / squares);
  }
  Mat centred = map_.landmark_kernel().rowwise() - map_.shift();
  centred.colwise() -= centred.rowwise().mean().eval();
  const EigenPairs pairs =
      largest_eigenpairs(context, centred, width_bound(centred.rows(), all_components));
  const Index kept = (pairs.values.array() > faintest_component * pairs.values(0)).count();
  const double variance = centred.trace() / real(centred.rows());
  Mat axes = pairs.vectors.leftCols(kept);
  // Each axis sums to 0, which centres a row's kernel values. Rounding spoils that for faint ones.
  axes.rowwise() -= axes.colwise().mean().eval();
  scale_columns(axes, (variance * pairs.values.head(kept)).cwiseSqrt().cwiseInverse().transpose());
  return axes;
}

Mat features_of(const Context& context, const FeatureMap& map, const Mat& axes,
                const Block& block) {
  Mat kernel(block.rows().count(), map.width());
  map.fill(context, block.rows(), kernel);
  return product(context, kernel, axes);
}

ViewRecipe View::recipe(const Context& context) const {
  return {*columns_,
          rescaling_,
          landmarks(context),
          map_.kernel().type,
          map_.kernel().gamma.value_or(1),
          axes_};
}

FeatureMap ViewRecipe::map(const Context& context) const {
  return FeatureMap::on_landmarks(context, landmarks.rows(), {type, gamma});
}

Mat View::roughness(const Context& context) const {
  context.enter("graph");
  const SparseMatrix laplacian =
      normalised_laplacian(context, block(context, 0, examples_->count()).rows());
  Mat differences(sample_.rows(), sample_.cols());
  multiply(context, laplacian, sample_, differences);
  return symmetric_product(context, sample_.transpose(), differences) / real(sample_.rows());
}

Scorer View::scorer(const Context& context, const Mat& weights, RowVec& intercept) const {
  const Mat on_map = product(context, axes_, weights);
  intercept -= map_.shift() * on_map;
  return {rescaling_, {map_.kernel(), map_.cols(), map_.landmarks(), to_matrix(on_map)}};
}

}  // namespace tcakit::prediction
