// The implicit Jacobi method (Dopico, Koev and Molera, Numerische Mathematik 113, 2009). Each entry
// of the matrix is computed from the factors when it is needed, and rotations act on the factors.

#include <Eigen/Jacobi>

#include "base/parallel.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Convergence is quadratic, and takes 6 to 15 sweeps.
constexpr int most_sweeps = 60;
// A row that is this small beside the rows that were added up to make it is rounding error.
constexpr double cancelled = 16 * epsilon;

// One of the two factors, with each row's squared length.
class RotatedFactor {
 public:
  explicit RotatedFactor(Mat rows)
      : rows_(std::move(rows)), squares_(rows_.rowwise().squaredNorm()), ingredients_(squares_) {}

  double square(Index i) const { return squares_(i); }
  double dot(Index i, Index j) const { return rows_.row(i).dot(rows_.row(j)); }

  void rotate(Index i, Index j, const Eigen::JacobiRotation<double>& rotation) {
    if (rows_.cols() == 0) return;
    rows_.applyOnTheLeft(i, j, rotation);
    const double moved = rotation.s() * rotation.s();
    const double kept = rotation.c() * rotation.c();
    const double before = ingredients_(i);
    ingredients_(i) = kept * before + moved * ingredients_(j);
    ingredients_(j) = kept * ingredients_(j) + moved * before;
    for (const Index row : {i, j}) {
      squares_(row) = rows_.row(row).squaredNorm();
      if (squares_(row) > cancelled * cancelled * ingredients_(row)) continue;
      rows_.row(row).setZero();
      squares_(row) = ingredients_(row) = 0;
    }
  }

 private:
  Mat rows_;
  Vec squares_;
  Vec ingredients_;  // what each square would be if nothing had cancelled
};

}  // namespace

EigenPairs jacobi_eigenpairs(const Context& context, const Mat& gain, const Mat& loss,
                             Index count) {
  const Index size = gain.rows();
  RotatedFactor plus(gain);
  RotatedFactor minus(loss);
  Mat vectors = Mat::Identity(size, size);  // one in each row
  const auto diagonal = [&](Index i) { return plus.square(i) - minus.square(i); };
  const auto length_of = [&](Index i) { return std::sqrt(plus.square(i) + minus.square(i)); };
  for (Index i = 0; i < size; ++i) {
    require(std::isfinite(length_of(i)), "the kernel overflows: scale X down");
  }

  const double orthogonal = 2 * epsilon * std::sqrt(real(gain.cols() + loss.cols()));
  std::atomic<bool> rotated{true};
  const auto decouple = [&](Index i, Index j) {
    const double coupling = plus.dot(i, j) - minus.dot(i, j);
    if (std::abs(coupling) <= orthogonal * length_of(i) * length_of(j)) return;
    const double half_gap = (diagonal(i) - diagonal(j)) / (2 * coupling);
    const double tangent = 1 / (half_gap + std::copysign(std::hypot(half_gap, 1.0), half_gap));
    const double cosine = 1 / std::hypot(tangent, 1.0);
    const Eigen::JacobiRotation<double> rotation(cosine, cosine * tangent);
    plus.rotate(i, j, rotation);
    minus.rotate(i, j, rotation);
    vectors.applyOnTheLeft(i, j, rotation);
    rotated = true;
  };
  for (int sweep = 0; rotated.exchange(false); ++sweep) {
    require<Error>(sweep < most_sweeps, "the Jacobi eigensolver did not converge");
    // The pairs with one sum i + j share no row, so they can turn at the same time.
    for (Index sum = 1; sum < 2 * size - 2; ++sum) {
      const Index lowest = std::max<Index>(0, sum - size + 1);
      parallel_blocks(context, (sum + 1) / 2 - lowest, rows_per_task(size),
                      [&](Index first, Index pairs, int) {
                        for (Index i = lowest + first; i < lowest + first + pairs; ++i)
                          decouple(i, sum - i);
                      });
    }
  }

  Vec values(size);
  for (Index i = 0; i < size; ++i) {
    values(i) = diagonal(i) > 64 * cancelled * plus.square(i) ? diagonal(i) : 0;
  }
  std::vector<Index> order = descending_order(values);
  order.resize(std::min<Index>(count, (values.array() > 0).count()));
  return {values(order), vectors(order, all).transpose()};
}

}  // namespace tcakit
