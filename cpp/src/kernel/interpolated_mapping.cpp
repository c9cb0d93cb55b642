#include "kernel/interpolated_mapping.h"

#include "kernel/kernel_product.h"
#include "kernel/low_rank.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// With fewer rows or anchors, hardly any kernel has a rank that is low enough.
constexpr Index least_useful_pivots = 2000;
// This bounds the memory at about 400 MB.
constexpr Index most_pivots = 8192;
// What the first pivots may leave of the rows' own kernel matrix: its norm, for each row.
constexpr double first_remainder = 1e-5;
// The error is a root mean square over the rows, and that of a rare row may be many times as large.
constexpr double share_of_tolerance = 0.03;

}  // namespace

std::optional<Mapping> interpolated_within(const Context& context, const Mapping& mapping,
                                           const Rows& rows, double tol) {
  const auto* const anchors = std::get_if<Anchors<double>>(&mapping.anchors);
  if (anchors == nullptr || !is_distance_kernel(mapping.kernel.type)) return std::nullopt;
  const Index most = std::min(most_useful_pivots(rows.count(), (*anchors)->count()), most_pivots);
  if (most < least_useful_pivots) return std::nullopt;

  Pivots pivots(context, rows, {}, mapping.kernel, (*anchors)->packing(), 0);
  if (!cover(pivots, first_remainder * real(rows.count()), most / 6)) return std::nullopt;
  const auto factors = as_eigen(mapping.weights);
  const PackedRows<double> few(
      context, rows.select_owned(spread_sample(rows.count(), tile_size, 0)), pivots.packing());
  Mat sample(few.count(), factors.cols());
  kernel_product(context, mapping.kernel, few, **anchors, factors, sample);
  const RowVec allowed = share_of_tolerance * tol *
                         std::sqrt(real(rows.count()) / real(tile_size)) *
                         column_norms(sample.rowwise() - sample.colwise().mean());
  if (!(allowed.minCoeff() > 0)) return std::nullopt;
  std::optional<Interpolant> found =
      interpolate(context, pivots, **anchors, factors, allowed.cwiseInverse().asDiagonal(), most);
  if (!found) return std::nullopt;
  return Mapping{mapping.kernel, mapping.n_features,
                 std::make_shared<const PackedRows<double>>(std::move(found->pivots)),
                 to_matrix(found->weights)};
}

}  // namespace tcakit
