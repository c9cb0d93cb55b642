#pragma once

#include "base/rows.h"

namespace tcakit {

// K, known only by its products with blocks of vectors. For the primal kernel K is X.
class Operator : NonCopyable {
 public:
  // Relative errors in K v, as shares of ‖K‖.
  struct ProductError {
    double data;        // from the rounding of the input, below which no component exists
    double arithmetic;  // from the rounding of the products
    // The rank that H K has on generic rows. If it shows less, rounding may have hidden the rest.
    Index rank = 0;
    double single = 0;  // from the rounding of an inexact pass
    // The norm of the part of K that inexact passes leave out, which is no share.
    double left_out = 0;

    bool has_inexact_passes() const { return single > 0 || left_out > 0; }
  };

  Operator(Index rows, Index cols, bool symmetric, ProductError precision)
      : rows_(rows), cols_(cols), symmetric_(symmetric), precision_(precision) {}
  virtual ~Operator() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool symmetric() const { return symmetric_; }
  ProductError precision() const { return precision_; }

  // out ← K block
  virtual void apply(const Context& context, const ConstMatRef& block, MatRef out) = 0;
  // The same, where that can be had sooner at the price of more rounding.
  virtual void apply_inexact(const Context& context, const ConstMatRef& block, MatRef out) {
    apply(context, block, out);
  }
  // The same, where the result may have errors D if no column of D · mix is longer than 1. Lengths
  // count the rows' weights S. It gives Dᵀ S D, or nothing if there is only rounding.
  virtual Mat apply_within(const Context& context, const ConstMatRef& block, const Mat& /*mix*/,
                           MatRef out) {
    apply(context, block, out);
    return {};
  }
  // These rows of K block. Only an operator whose inexact passes are rounded has to give them.
  virtual Mat apply_on_rows(const Context& /*context*/, const std::vector<Index>& /*places*/,
                            const ConstMatRef& /*block*/) const {
    return {};
  }
  // Carries a block from K's rows to its columns: Kᵀ block, or for a symmetric K the block itself.
  virtual Mat lift(const Context& /*context*/, Mat block) { return block; }
  // From the timing of a few tiles. 0 where it is not known, or is linear in the rows.
  virtual double seconds_per_pass(const Context& /*context*/, Index /*width*/) const { return 0; }

 private:
  Index rows_, cols_;
  bool symmetric_;
  ProductError precision_;
};

// K = X Xᵀ applied as X (Xᵀ v), or K = X for the primal kernel. A pass costs O(nnz).
class LinearOperator : public Operator {
 public:
  LinearOperator(const Context& context, const Rows& rows, bool primal);

  void apply(const Context& context, const ConstMatRef& block, MatRef out) override;
  Mat lift(const Context& context, Mat block) override;

  // Xᵀ block
  Mat to_features(const Context& context, const ConstMatRef& block) const;

  static double bytes(const Rows& rows, Index width);

 private:
  void from_features(const Context& context, const ConstMatRef& block, MatRef out) const;

  bool is_sparse_;
  Mat dense_;
  SparseMatrix sparse_, sparse_transposed_;
};

}  // namespace tcakit
