// Householder reduction, then implicit QL. The rotations are recorded and played back on the
// wanted vectors alone, so m vectors cost O(p²m) where accumulating all would cost O(p³).

#include "linalg/symmetric_eigen.h"

#include "base/parallel.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// For a matrix scaled to 1: squares of anything smaller could underflow.
constexpr double negligible = 1e-120;
// Stands for 0 in a vector, whose entries would otherwise fade into subnormal numbers, which are
// slow.
constexpr double background = 1e-200;
// A sweep over the triangle is cut into two parts for every so many rows.
constexpr Index rows_for_threads = 256;
// So many reflections are applied as one product.
constexpr Index reflections_at_once = 24;

struct Tridiagonal {
  Vec diagonal;
  Vec off_diagonal;  // entry i joins rows i and i + 1
};

// A ← A − v wᵀ − w vᵀ on the first `size` rows, and the first row of `images` ← A u.
void update_and_apply(const Context& context, MatMap a, Index size, const RowVec& v,
                      const RowVec& w, const RowVec& u, Mat& images) {
  const Index parts = std::max<Index>(size / rows_for_threads * 2, 1);
  const auto start_of = [&](Index part) {  // Each part has the same area.
    return std::min(size,
                    round_up(std::lround(real(size) * std::sqrt(real(part) / real(parts))), 8));
  };
  parallel_for(context, parts, [&](Index part, int) {
    context.simd().update_and_apply(a.data(), a.outerStride(), start_of(part), start_of(part + 1),
                                    v.data(), w.data(), u.data(), &images(parts - 1 - part, 0));
  });
  for (Index part = 0; part + 1 < parts; ++part) {
    images.row(0).head(start_of(part + 1)) += images.row(parts - 1 - part).head(start_of(part + 1));
  }
}

// Works from the last row up. Row i is left holding only the u of its reflection I − u uᵀ.
Tridiagonal tridiagonalise(const Context& context, MatMap a) {
  const Index size = a.rows();
  Tridiagonal result{Vec(size), Vec::Zero(size)};
  // The update A − v wᵀ − w vᵀ waits a step, to share one sweep with the next product A u.
  RowVec v = RowVec::Zero(a.cols());
  RowVec w = v;
  RowVec u = v;
  Mat images(size / rows_for_threads * 2 + 1, a.cols());
  const auto image = images.row(0);
  for (Index i = size - 1; i >= 0; --i) {
    auto row = a.row(i).head(i + 1);
    row -= v(i) * w.head(i + 1) + w(i) * v.head(i + 1);
    result.diagonal(i) = row(i);
    row(i) = 0;
    if (i == 0) break;

    u.head(i) = row.head(i);
    const double norm = std::copysign(u.head(i).norm(), u(i - 1));
    result.off_diagonal(i - 1) = -norm;
    u(i - 1) += norm;
    u.head(i) *= std::abs(norm) > negligible ? 1 / std::sqrt(norm * u(i - 1)) : 0;
    row.head(i) = u.head(i);

    update_and_apply(context, a, i, v, w, u, images);
    w.head(i) = image.head(i) - 0.5 * image.head(i).dot(u.head(i)) * u.head(i);
    v.swap(u);
  }
  return result;
}

// Of the LDLᵀ factors of σI − T. As many are negative as T has eigenvalues above σ.
Vec pivots_at(const Tridiagonal& matrix, double sigma) {
  Vec pivots = sigma - matrix.diagonal.array();
  for (Index i = 0; i < pivots.size(); ++i) {
    if (i > 0) pivots(i) -= matrix.off_diagonal(i - 1) * matrix.off_diagonal(i - 1) / pivots(i - 1);
    if (std::abs(pivots(i)) < negligible) pivots(i) = negligible;
  }
  return pivots;
}

// How many top rows the `count` largest eigenvectors leave at 0, to rounding. If their values are
// above σ, then |zᵢ| ≤ |zᵢ₊₁ eᵢ| / pivotᵢ for as long as the pivots at σ are positive.
Index idle_rows(const Tridiagonal& matrix, Index count) {
  const Index size = matrix.diagonal.size();
  const auto is_below_wanted = [&](double sigma) {
    return (pivots_at(matrix, sigma).array() < 0).count() >= count;
  };
  double sigma = 1e-12;
  if (size < 2 * count || !is_below_wanted(sigma)) return 0;
  // Bisection of the logarithm, to within 2%.
  double factor = 1e8;
  for (int step = 0; step < 11; ++step) {
    if (is_below_wanted(sigma * factor)) sigma *= factor;
    factor = std::sqrt(factor);
  }
  const Vec pivots = pivots_at(matrix, 0.99 * sigma);
  Index rows = 0;
  while (rows + count < size && pivots(rows) > 0) ++rows;
  for (double bound = 1; rows > 0; --rows) {
    const double coupling = std::abs(matrix.off_diagonal(rows - 1));
    if (bound * coupling < epsilon * sigma) break;
    bound = std::min(1.0, bound * coupling / pivots(rows - 1));
  }
  return rows;
}

// One QL step on rows first to last, shifted by the nearer eigenvalue of the top 2×2 block.
void chase_bulge(Tridiagonal& matrix, Index first, Index last,
                 std::vector<simd::Rotation>& record) {
  Vec& d = matrix.diagonal;
  Vec& e = matrix.off_diagonal;
  const double half_gap = (d(first + 1) - d(first)) / (2 * e(first));
  const double shift =
      d(first) - e(first) / (half_gap + std::copysign(std::hypot(half_gap, 1.0), half_gap));
  double pivot = d(last) - shift;
  double sine = 1;
  double cosine = 1;
  double moved = 0;
  for (Index i = last - 1; i >= first; --i) {
    const double bulge = sine * e(i);
    const double coupling = cosine * e(i);
    const double square = bulge * bulge + pivot * pivot;
    const double radius = square > 1e-280 ? std::sqrt(square) : std::hypot(bulge, pivot);
    if (i + 1 < last) e(i + 1) = radius;
    sine = radius > 0 ? bulge / radius : 0;
    cosine = radius > 0 ? pivot / radius : 1;
    const double lower = d(i + 1) - moved;
    const double turned = (d(i) - lower) * sine + 2 * coupling * cosine;
    moved = sine * turned;
    d(i + 1) = lower + moved;
    pivot = cosine * turned - coupling;
    record.push_back({cosine, sine, i});
  }
  d(first) -= moved;
  e(first) = pivot;
}

// Leaves the `count` largest eigenvalues on the diagonal, and nothing larger beside them.
std::vector<simd::Rotation> diagonalise(const Context& context, Tridiagonal& matrix, Index count) {
  const Vec& d = matrix.diagonal;
  Vec& e = matrix.off_diagonal;
  const Index size = d.size();
  const auto splits = [&](Index i) {
    return std::abs(e(i)) <= negligible + epsilon * (std::abs(d(i)) + std::abs(d(i + 1))) / 2;
  };
  const Index idle = idle_rows(matrix, count);
  std::vector<simd::Rotation> record;
  record.reserve((size - idle) * (size - idle) * 5 / 4);
  Index steps = 0;
  for (Index first = idle; first + 1 < size;) {
    Index last = first;
    while (last + 1 < size && !splits(last)) ++last;
    e(last) = 0;
    if (last == first) {
      ++first;
      continue;
    }
    require<Error>(++steps <= 60 * size, "the symmetric eigensolver did not converge");
    if (size > 256) context.poll();
    chase_bulge(matrix, first, last, record);
  }
  return record;
}

// vectors ← (I − u uᵀ) vectors, for each row u of `us` in turn. For a block U of them that is
// vectors − Uᵀ L⁻¹ U vectors, where L has the lower triangle of U Uᵀ, and 1 on its diagonal.
void apply_reflections(const Context& context, const ConstMatRef& us, MatRef vectors) {
  for (Index first = 1; first < us.rows(); first += reflections_at_once) {
    const Index end = std::min(first + reflections_at_once, us.rows());
    const auto block = us.block(first, 0, end - first, end);
    Mat amounts = product(context, block, vectors.topRows(end));
    const Mat overlaps = product(context, block, block.transpose());
    for (Index k = 1; k < amounts.rows(); ++k) {
      amounts.row(k).noalias() -= overlaps.row(k).head(k) * amounts.topRows(k);
    }
    add_product(context, block.transpose(), amounts, vectors.topRows(end), -1);
  }
}

// Plays the rotations back on the unit vectors at these places.
Mat rotated_units(const Context& context, const std::vector<simd::Rotation>& rotations,
                  const std::vector<Index>& places, Index count) {
  const Index size = length(places);
  Mat vectors(size, count);
  parallel_blocks(context, count, simd::strip_width, [&](Index first, Index width, int) {
    const Buffer<double> memory(size * simd::strip_width);
    Eigen::Map<Mat> strip(memory.data(), size, simd::strip_width);
    strip.setConstant(background);
    for (Index j = 0; j < width; ++j) strip(places[first + j], j) = 1;
    context.simd().rotate(strip.data(), rotations.data(), length(rotations));
    vectors.middleCols(first, width) = strip.leftCols(width).unaryExpr(
        [](double entry) { return std::abs(entry) < 1e10 * background ? 0 : entry; });
  });
  return vectors;
}

void centre_kernel(const Context& context, Mat& kernel) {
  add_to_rows(context, column_sums(context, kernel) / -real(kernel.rows()), kernel);
  parallel_for(context, kernel.rows(),
               [&](Index i, int) { kernel.row(i).array() -= kernel.row(i).mean(); });
}

}  // namespace

Mat leading_axes(const Context& context, Mat& kernel, Index count, double least_share) {
  centre_kernel(context, kernel);
  const Vec floors =
      Vec::Constant(kernel.rows(), std::max(least_share * kernel.diagonal().maxCoeff(), 1e-13));
  Mat factor = pivoted_cholesky(context, kernel, floors, count).factor;
  if (factor.rows() == 0) return Mat(kernel.rows(), 0);
  factor.colwise() -= factor.rowwise().mean().eval();
  const Mat inner =
      symmetric_product(context, product(context, factor, kernel), factor.transpose());
  const PivotedCholesky root =
      pivoted_cholesky(context, inner, least_share * inner.diagonal().cwiseAbs());
  Mat axes = factor(root.pivots, all);
  solve_lower(context, root.lower(), axes);
  return axes.transpose();
}

Mat kernel_pca_axes(const Context& context, Mat& kernel, Index count, double least_share) {
  centre_kernel(context, kernel);
  const EigenPairs pairs = largest_eigenpairs(context, kernel, std::min(kernel.rows(), count));
  const Index rank = (pairs.values.array() > std::max(least_share * pairs.values(0), 0.0)).count();
  Mat axes = pairs.vectors.leftCols(rank);
  // Each axis sums to 0, which centres a row's kernel values. Rounding spoils that for weak ones.
  axes.rowwise() -= axes.colwise().mean().eval();
  scale_columns(axes, pairs.values.head(rank).cwiseSqrt().cwiseInverse().transpose());
  return axes;
}

std::vector<Index> descending_order(const Vec& values) {
  std::vector<Index> order = positions(length(values));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index i, Index j) { return values(i) > values(j); });
  return order;
}

EigenPairs largest_eigenpairs(const Context& context, const ConstMatRef& a, Index count) {
  const Index size = a.rows();
  EigenPairs pairs{Vec(count), Mat(size, count)};
  if (count == 0) return pairs;
  const double largest = a.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  require(std::isfinite(largest), "the kernel overflows: scale X down, or lower gamma or degree");
  const double scale = largest > 1e-300 ? largest : 1;

  // Both stages are accurate for a graded matrix if its large end is at the bottom.
  const std::vector<Index> order = descending_order(-a.diagonal().cwiseAbs());
  const Index stride = padded_stride(size);
  const Buffer<double> memory(size * stride);
  MatMap work(memory.data(), size, stride, Eigen::OuterStride<>(stride));
  parallel_blocks(context, size, rows_per_task(size), [&](Index first, Index rows, int) {
    work.middleRows(first, rows).setZero();
    for (Index i = first; i < first + rows; ++i) {
      for (Index j = 0; j <= i; ++j) work(i, j) = a(order[i], order[j]) * (1 / scale);
    }
  });

  const auto solve = [&] {
    Tridiagonal matrix = tridiagonalise(context, work);
    const std::vector<simd::Rotation> rotations = diagonalise(context, matrix, count);
    const std::vector<Index> ranked = descending_order(matrix.diagonal);
    pairs.values = scale * matrix.diagonal(ranked).head(count);
    Mat vectors = rotated_units(context, rotations, ranked, count);
    apply_reflections(context, work, vectors);
    pairs.vectors(order, all) = vectors;
  };
  size > rows_for_threads ? with_thread_pool(context, solve) : solve();
  return pairs;
}

}  // namespace tcakit
