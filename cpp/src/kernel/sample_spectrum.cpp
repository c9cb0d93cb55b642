
#include "base/input.h"
#include "base/random.h"
#include "kernel/mapping.h"
#include "kernel/tile.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Products with the sample's kernel. The sample is too small for more to help.
constexpr int power_steps = 3;
// Eigenvalues within this factor of the last wanted one are near it.
constexpr double near_factor = 3;
// Inexact passes put an error of about 1e-8 of K's largest eigenvalue in each of the others.
constexpr double faintest_in_single = 1e-4;
// Farther out, in the sense of reach_of, single precision loses too much of a row's place.
constexpr double farthest_in_single = 1e4;

struct Spectrum {
  Anchors<double> sample;
  // The leading eigenvalues of the sample's kernel, as shares of the largest, and its eigenvectors.
  // Past its rank, the shares are 0 and there are no vectors.
  Vec shares;
  Mat vectors;
  double largest;
};

Spectrum spectrum_of(const Context& context, const Rows& rows, const Kernel& kernel, Index size,
                     Index width) {
  const Rows sample = rows.select_owned(spread_sample(rows.count(), size, 0));
  const auto packed =
      std::make_shared<const PackedRows<double>>(context, sample, packing_for(rows, kernel.type));
  Mat values(size, size);
  kernel_block(context, kernel, sample, *packed, output_of(values));

  Random random(0);
  Mat basis = Mat::NullaryExpr(size, width, [&random] { return random.symmetric(); });
  for (int step = 0; step < power_steps; ++step) {
    basis = PivotedQr(context, product(context, values, basis)).basis(context);
  }
  const EigenPairs pairs = largest_eigenpairs(
      context, product(context, basis.transpose(), product(context, values, basis)), basis.cols());
  Vec shares = Vec::Zero(width);
  shares.head(basis.cols()) = pairs.values / pairs.values(0);
  return {packed, std::move(shares), product(context, basis, pairs.vectors), pairs.values(0)};
}

}  // namespace

// Centring and the shift between domains each take an eigenvector, so the last component goes with
// eigenvalue count + 1.
Faintest faintest_eigenvalue(const Context& context, const Rows& rows, const Kernel& kernel,
                             Index count) {
  const Index size = std::max<Index>(256, 2 * count);
  if (8 * size > rows.count()) return {};
  const Spectrum spectrum = spectrum_of(context, rows, kernel, size, count + 8);
  return {spectrum.largest / real(size), spectrum.shares(count + 1)};
}

bool single_precision_resolves(const Context& context, const Rows& rows, const Kernel& kernel,
                               Index count) {
  return reach_of(context, rows, kernel) <= farthest_in_single &&
         faintest_eigenvalue(context, rows, kernel, count).share > faintest_in_single;
}

Mat sample_eigenvectors(const Context& context, const Rows& rows, const Kernel& kernel, Index count,
                        Index known, Index most) {
  const Spectrum spectrum = spectrum_of(context, rows, kernel, warm_start_sample(most), most);
  const Index near = (near_factor * spectrum.shares.array() >= spectrum.shares(count + 1)).count();
  const Index width = round_up(near + known, 16);
  if (width > most || spectrum.vectors.cols() < most) return {};
  // Nyström's extension: the kernel with the sample, times the sample's eigenvectors.
  const Mapping extension{kernel, rows.cols(), spectrum.sample,
                          to_matrix(spectrum.vectors.leftCols(width - known))};
  return extension.apply(context, rows);
}

}  // namespace tcakit
