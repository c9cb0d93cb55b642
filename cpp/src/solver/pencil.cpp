// On unscaled data (EᵀP)ᵀ(EᵀP) can pass 1e16 μ, and a sum with μI then loses μ altogether. So
// reflections first confine such penalties to a leading block, where their size does no harm.

#include "solver/pencil.h"

#include "linalg/factor.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// A sum of squares has lost all its digits once it is this much smaller than its terms.
constexpr double lost_in_sum = 1e-12;
// Pairs beyond the wanted ones, which show the gap and any noise among them.
constexpr Index spare_pairs = 2;

// The objective on P. Penalties are the thin terms that a solution keeps small.
struct Pencil {
  Mat b;  // without the penalties
  Mat a;  // without the penalties and the ridge; empty if that leaves nothing
  double ridge;
  Mat penalties;
  Vec in_a, in_b, lengths;  // for each row of the penalties
};

bool is_penalty(const WeightedTerm& part) {
  return part.term->shape() == Term::Shape::thin && (part.in_a > 0 || part.in_b < 0);
}

void add_square(Mat& sum, double weight, const Mat& square) {
  if (weight == 0) return;
  if (sum.size() == 0) {
    sum = weight * square;
  } else {
    sum += weight * square;
  }
}

Pencil assemble(const Context& context, const Moments& moments, const Objective& objective) {
  const Index size = moments.mean.size();
  Pencil pencil{{}, {}, objective.ridge(), Mat(0, size), {}, {}, {}};
  for (const WeightedTerm& part : objective.terms()) {
    if (part.term->shape() == Term::Shape::identity) continue;
    if (part.term->shape() != Term::Shape::thin) {
      add_square(pencil.b, part.in_b, moments.square(part.term));
      add_square(pencil.a, part.in_a, moments.square(part.term));
      continue;
    }
    const ThinRows rows = moments.thin(context, part.term);
    if (is_penalty(part)) {
      append_rows(pencil.penalties, rows.values);
      append_entries(pencil.in_a, Vec::Constant(rows.values.rows(), part.in_a));
      append_entries(pencil.in_b, Vec::Constant(rows.values.rows(), part.in_b));
      append_entries(pencil.lengths, rows.lengths);
    } else {
      if (pencil.b.size() == 0) pencil.b.setZero(size, size);
      add_product(context, rows.values.transpose(), rows.values, pencil.b, part.in_b);
    }
  }
  return pencil;
}

// Turns the coordinates so that the penalties lie in the first ones, and adds them and the ridge to
// A and B. With no square term, A is μI outside that leading block, and only the block is kept.
void confine(const Context& context, const PivotedQr& turn, Pencil& pencil) {
  const Index rank = turn.rank();
  turn.apply_to_both_sides(context, pencil.b);
  if (pencil.a.size() > 0) {
    turn.apply_to_both_sides(context, pencil.a);
  } else {
    pencil.a.setZero(rank, rank);
  }
  pencil.penalties = turn.coordinates().transpose();
  for (const auto& [side, weights] :
       {std::pair(&pencil.a, &pencil.in_a), {&pencil.b, &pencil.in_b}}) {
    if (weights->isZero(0)) continue;
    add_product(context, pencil.penalties.transpose(),
                Mat(weights->asDiagonal() * pencil.penalties), side->topLeftCorner(rank, rank));
  }
  pencil.a.diagonal().array() += pencil.ridge;
}

// L, where A = L Lᵀ on the leading block and μI after it.
class Whitener {
 public:
  Whitener(const Context& context, const Mat& a, double ridge)
      : context_(context), root_(std::sqrt(ridge)), lower_(a) {
    // Rounding in a square term can outweigh the ridge. A larger diagonal then gives some answer,
    // which is not that of the problem, and altered() says so.
    for (double lift = 1e-14; !cholesky(context, lower_); lift *= 100) {
      // Past 1 the diagonal dominates, so only a value that is not finite can make this fail.
      require(lift < 1e4, "the kernel overflows: scale X down, or lower gamma or degree");
      altered_ = true;
      lower_ = a;
      lower_.diagonal() += lift * a.cwiseAbs().rowwise().sum();
    }
  }

  bool altered() const { return altered_; }

  // b ← L⁻¹ b L⁻ᵀ
  void whiten(Mat& b) const {
    for (int side = 0; side < 2; ++side) {
      solve_lower(context_, lower_, b.topRows(lower_.rows()));
      b.bottomRows(b.rows() - lower_.rows()) *= 1 / root_;
      if (side == 0) b.transposeInPlace();
    }
  }

  // vectors ← L⁻ᵀ vectors
  void unwhiten(Mat& vectors) const {
    solve_lower_transposed(context_, lower_, vectors.topRows(lower_.rows()));
    vectors.bottomRows(vectors.rows() - lower_.rows()) *= 1 / root_;
  }

 private:
  const Context& context_;
  double root_;
  Mat lower_;
  bool altered_ = false;
};

// Where a subtracted term is huge, a vector's entries are so small that the eigensolver may round
// them to 0. Their product with that term is still part of the residual, so they are solved for.
void mend_stiff_entries(const Context& context, const Mat& b, EigenPairs& pairs) {
  constexpr double stiff_ratio = 1e10;  // θ is then negligible beside the diagonal
  std::vector<Index> stiff;
  for (Index i = 0; i < b.rows(); ++i) {
    if (pairs.values(0) > 0 && b(i, i) < -stiff_ratio * pairs.values(0)) stiff.push_back(i);
  }
  Mat lower = -b(stiff, stiff);
  if (stiff.empty() || !cholesky(context, lower)) return;
  pairs.vectors(stiff, all).setZero();
  Mat entries = product(context, Mat(b(stiff, all)), pairs.vectors);
  solve_lower(context, lower, entries);
  solve_lower_transposed(context, lower, entries);
  pairs.vectors(stiff, all) = entries;
}

// The relative error that each pair's residual implies for its embedding. A part along a pair whose
// θ is larger in size moves the vector by that part over the larger θ.
Vec eigen_errors(const Context& context, const Mat& b, const EigenPairs& pairs) {
  Mat residuals = product(context, b, pairs.vectors) - pairs.vectors * pairs.values.asDiagonal();
  const Mat along = product(context, pairs.vectors.transpose(), residuals);
  add_product(context, pairs.vectors, along, residuals, -1);
  const Eigen::ArrayXd losses = (-b.diagonal()).cwiseMax(0);
  Vec errors(pairs.values.size());
  for (Index j = 0; j < errors.size(); ++j) {
    const double theta = std::abs(pairs.values(j));
    const Vec inside = along.col(j).array() / pairs.values.array().max(theta).sqrt();
    const Vec outside = residuals.col(j).array() / (losses + theta).sqrt();
    errors(j) = std::hypot(inside.stableNorm(), outside.stableNorm()) / std::sqrt(theta);
  }
  return errors;
}

// A penalty of length ℓ holds its direction with the strength R²/(R² + θμ), where R is its pivot.
// An error ν in P turns that direction by ℓν/R.
double thin_sensitivity(const PivotedQr& turn, const Pencil& pencil, const Vec& values) {
  double worst = 0;
  for (Index k = 0; k < turn.rank(); ++k) {
    const Index row = turn.order()[k];
    const double pivot = std::abs(turn.r()(k, k));
    const double theta = values(values.size() - 1);
    const double weight = theta * pencil.in_a(row) + std::abs(pencil.in_b(row));
    worst =
        std::max(worst, pencil.lengths(row) / (pivot + theta * pencil.ridge / (weight * pivot)));
  }
  return worst;
}

void record_thin_values(const Context& context, const Moments& moments, const Objective& objective,
                        const Mat& penalty_values, RitzPairs& ritz) {
  Index row = 0;
  for (const WeightedTerm& part : objective.terms()) {
    if (is_penalty(part)) {
      ritz.thin[part.term] = penalty_values.middleRows(row, part.term->rank());
      row += part.term->rank();
    } else if (part.term->shape() == Term::Shape::thin) {
      ritz.thin[part.term] =
          product(context, moments.thin(context, part.term).values, ritz.coefficients);
    }
  }
}

}  // namespace

RitzPairs solve_pencil(const Context& context, const Moments& moments, const Objective& objective,
                       Index count, const Vec& noise) {
  const Index size = moments.mean.size();
  Pencil pencil = assemble(context, moments, objective);
  const Vec b_diagonal = pencil.b.diagonal();
  const Vec a_diagonal = pencil.a.size() > 0 ? Vec(pencil.a.diagonal()) : Vec::Zero(size);
  const PivotedQr turn(context, pencil.penalties.transpose());
  confine(context, turn, pencil);
  const Whitener whitener(context, pencil.a, pencil.ridge);
  whitener.whiten(pencil.b);

  EigenPairs pairs = largest_eigenpairs(context, pencil.b, std::min(count + spare_pairs, size));
  mend_stiff_entries(context, pencil.b, pairs);
  Vec errors = eigen_errors(context, pencil.b, pairs);
  Mat& c = pairs.vectors;
  whitener.unwhiten(c);
  const Mat penalty_values = product(context, pencil.penalties, c.topRows(turn.rank()));
  turn.apply(context, c);

  // Here cᵀAc = 1 and cᵀBc = θ. Each is a sum whose terms may be far larger.
  RitzPairs ritz;
  Index kept = 0;
  const double noise_weight = objective.scatter() > 0 ? objective.scatter() : 1;
  for (Index j = 0; j < c.cols() && kept < count; ++j) {
    const double theta = pairs.values(j);
    const Vec squares = c.col(j).cwiseAbs2();
    const double b_terms = squares.dot(b_diagonal);
    if (!(theta > lost_in_sum * b_terms && theta > noise_weight * squares.dot(noise))) continue;
    ritz.cut_short = kept < j;
    if (ritz.cut_short) break;
    errors(j) += 4 * epsilon * (b_terms / theta + squares.dot(a_diagonal));
    ++kept;
  }

  const Vec inverse_lengths = c.leftCols(kept).colwise().norm().cwiseInverse();
  ritz.values = pairs.values.head(kept);
  ritz.coefficients = c.leftCols(kept) * inverse_lengths.asDiagonal();
  ritz.energies = ritz.values.cwiseProduct(inverse_lengths.cwiseAbs2());
  ritz.rounding = errors.head(kept).cwiseMax(whitener.altered() ? 1 : 0);
  record_thin_values(context, moments, objective,
                     penalty_values.leftCols(kept) * inverse_lengths.asDiagonal(), ritz);
  if (kept == 0) return ritz;
  ritz.gap = 1 - pairs.values(c.cols() - 1) / ritz.values(kept - 1);
  ritz.thin_sensitivity = thin_sensitivity(turn, pencil, ritz.values);
  return ritz;
}

Vec sizes_of(const Context& context, const Moments& moments, const RitzPairs& ritz) {
  const Mat& c = ritz.coefficients;
  const Vec squares = c.cwiseProduct(product(context, moments.scatter, c)).colwise().sum();
  return squares.cwiseMax(std::numeric_limits<double>::min()).cwiseSqrt();
}

Rounding rounding_of(const Context& context, const Moments& moments, const Objective& objective,
                     const RitzPairs& ritz) {
  const Uncertainty& uncertainty = ritz.uncertainty;
  const Eigen::ArrayXd sizes = sizes_of(context, moments, ritz);
  const Eigen::ArrayXd faintness = uncertainty.noise / sizes;
  // Where K is near 0, only the ridge keeps w from straying. Its share of wᵀAw may be tiny.
  const Eigen::ArrayXd a_size = ritz.energies.array() / ritz.values.array();
  const Eigen::ArrayXd hold =
      objective.ridge() / a_size + (uncertainty.least_column / sizes).square();
  // A direction that rounding hides could have this θ, and would then change the others.
  const double hidden =
      objective.scatter() * std::pow(4 * uncertainty.noise, 2) / objective.ridge();
  const Eigen::ArrayXd total = hidden / ritz.values.array() + ritz.rounding.array() +
                               faintness / hold.min(1.0) +
                               uncertainty.noise * ritz.thin_sensitivity;
  return {total, faintness};
}

}  // namespace tcakit
