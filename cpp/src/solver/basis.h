#pragma once

#include "kernel/operator.h"
#include "solver/pencil.h"

namespace tcakit {

// Takes the span of an orthonormal basis out of the block, and gives the coordinates taken.
Mat project_out(const Context& context, const ConstMatRef& basis, MatRef block);

// An orthonormal basis, orthogonal to `basis`, for the block's directions whose singular values
// exceed `threshold`; at most `most` of them. The block must have been through project_out.
Mat leading_directions(const Context& context, const ConstMatRef& basis, const Mat& block,
                       double threshold, Index most);

// An orthonormal basis for what the block adds to `basis`, of at most `most` directions. A column
// that lies in the basis up to rounding adds nothing.
Mat new_directions(const Context& context, const ConstMatRef& basis, Mat block, Index most);

// The same for K times the basis's last block, where the basis is a Krylov space of blocks of this
// width. The product then lies in the first block and the last two, but for rounding.
Mat next_krylov_block(const Context& context, const ConstMatRef& basis, Mat images, Index width);

// An orthonormal V, its image P = K √S V, and the moments of P, grown a block at a time. A
// component is w = √S V c, so that the ridge Σ wᵢ²/sᵢ is ‖c‖². For the primal kernel, √S is left
// out.
class Basis {
 public:
  Basis(const Context& context, Operator& kernel, Span<double> weights, Index capacity);

  Index size() const { return size_; }
  Index room() const { return capacity_ - size_; }
  // If so, its last columns are no longer the newest block.
  bool rotated() const { return rotated_; }
  ConstMatRef vectors() const { return vectors_.leftCols(size_); }
  // H P. The column means are in moments().
  ConstMatRef centred_images() const { return images_.leftCols(size_); }
  const Moments& moments() const { return moments_; }
  // ‖√S P‖ in the Frobenius norm, which stands in for ‖K‖.
  double norm() const;
  // The squared error in each column of P that comes from the rounding of the input.
  Vec data_noise() const;
  Uncertainty uncertainty() const;

  // From now on, keeps the moments of this objective's terms.
  void follow(const Objective& objective);
  // One pass over K. The directions must be orthonormal, and orthogonal to the basis.
  void extend(const Mat& directions);
  // Whether passes are inexact, and the length of the error that an inexact pass leaves in a column
  // of P.
  bool inexact() const { return kernel_.precision().has_inexact_passes(); }
  double inexact_noise() const;
  // G c, where the error of P c has the length inexact_noise() · √(cᵀ G c). G is I at first.
  Mat unrefined(const Mat& coordinates) const;
  // One pass in full precision, which makes P Q exact. Q must have orthonormal columns. The pass
  // may leave an error of length 1 in each column of P Q · mix.
  void refine(const Mat& coordinates, const Mat& mix);
  // Counts P Q as refined. `errors` is the Gram matrix of those that are left, or empty for none.
  void mark_refined(const Mat& coordinates, const Mat& errors);
  // The lengths of the errors that refinements have left in the columns of P c.
  Vec refinement_errors(const Mat& coordinates) const;
  // From now on, all of P counts as an inexact pass again.
  void forget_refinements();

  // V ← V Q and P ← P Q, for a Q with orthonormal columns.
  void rotate(const Mat& rotation);
  // Rotates to P's principal axes, on which the moments hold small columns as well as large ones.
  // If K then shows a clear rank, the columns beyond it are set to 0.
  void rotate_to_principal_axes();
  void clear();

  // K w, and w
  Mat embed(const Mat& coefficients) const;
  Mat components(const Mat& coefficients) const;
  // S block
  Mat weighted(Mat block) const;
  // Carries a block y from the rows to V's space, so that K y lies in the span of P if the result
  // lies in that of V. For the primal kernel it gives Xᵀ y.
  Mat lift(Mat block) const;
  // √sᵢ; empty if V is not scaled.
  Span<double> roots() const { return roots_; }

 private:
  // Takes off the weighted column means, and gives them.
  RowVec centre(Mat& image) const;
  void match_refined(const Mat& directions, Mat& image) const;
  // The terms' moments for the columns from `first` on. From 0 on, the scatter too.
  void add_moments(Index first);

  const Context& context_;
  Operator& kernel_;
  Span<double> weights_;
  std::vector<double> roots_, inverse_roots_;
  Index capacity_;
  Index size_ = 0;
  bool rotated_ = false, refined_ = false;
  double least_column_ = 0;
  Buffer<double> vector_memory_, image_memory_;
  MatMap vectors_, images_;
  Moments moments_;
  Mat unrefined_;          // G
  Mat refinement_errors_;  // their Gram matrix
  double measured_noise_ = 0;
};

}  // namespace tcakit
