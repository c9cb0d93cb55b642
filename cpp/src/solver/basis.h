#pragma once

#include "base/buffer.h"
#include "kernel/operator.h"
#include "solver/pencil.h"

namespace tcakit {

// An orthonormal V, its image P = K V, and the moments of P, grown a block at a time.
class Basis {
 public:
  Basis(const Context& context, Operator& kernel, Index capacity);

  Index size() const { return size_; }
  Index room() const { return capacity_ - size_; }
  // If so, its last columns are no longer the newest block.
  bool rotated() const { return rotated_; }
  ConstMatRef vectors() const { return vectors_.leftCols(size_); }
  // H P. The column means are in moments().
  ConstMatRef centred_images() const { return images_.leftCols(size_); }
  const Moments& moments() const { return moments_; }
  // ‖P‖ in the Frobenius norm, which stands in for ‖K‖.
  double norm() const;

  // One pass over K. The directions must be orthonormal, and orthogonal to the basis.
  void extend(const Mat& directions, const Objective& objective);
  // V ← V Q and P ← P Q, for a Q with orthonormal columns.
  void rotate(const Mat& rotation, const Objective& objective);
  // For an objective whose groups have changed.
  void regroup(const Objective& objective);
  void clear() {
    size_ = 0;
    rotated_ = false;
  }

  // May rotate the basis first.
  RitzPairs solve(const Objective& objective, Index count, double tol);
  // K V c
  Mat embed(const Mat& coefficients) const;

 private:
  // For the last columns of H P.
  void add_moments(const ConstMatRef& fresh, const Objective& objective);

  const Context& context_;
  Operator& kernel_;
  Index capacity_;
  Index size_ = 0;
  bool rotated_ = false;
  Buffer<double> vector_memory_, image_memory_;
  MatMap vectors_, images_;
  Moments moments_;
};

}  // namespace tcakit
