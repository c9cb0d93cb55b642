#pragma once

// Where landmarks lie close together, a row's kernel with a few of them nearly gives its kernel
// with the others. Features that hold only the rest are small, and so is their rounding in single
// precision. They are ψ = φ − φₗ T, where φₗ holds the leading columns, in which T is 0.

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

class Deflation {
 public:
  // `lower` is the Cholesky factor of the landmarks' kernel at the leading ones.
  Deflation(const Context& context, const Mat& kernel, std::vector<Index> leading,
            const ConstMatRef& lower);

  // From φ to ψ, and back, for each row.
  void apply(const Context& context, MatRef rows) const { add(context, rows, -1); }
  void undo(const Context& context, MatRef rows) const { add(context, rows, 1); }
  // The same for both sides of a symmetric matrix, of which only the lower triangle is read.
  void apply_to_square(const Context& context, Mat& square) const {
    add_to_square(context, square, -1);
  }
  void undo_on_square(const Context& context, Mat& square) const {
    add_to_square(context, square, 1);
  }
  // The weights on ψ that give what these give on φ.
  Mat weights_for(const Context& context, Mat weights) const;

  const std::vector<Index>& leading() const { return leading_; }

 private:
  void add(const Context& context, MatRef rows, double sign) const;
  void add_to_square(const Context& context, Mat& square, double sign) const;

  std::vector<Index> leading_;
  Mat mix_;  // T
};

}  // namespace tcakit
