#pragma once

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// K, known only by its products with blocks of vectors. For the primal kernel K is X.
class Operator {
 public:
  Operator(Index rows, Index cols, bool symmetric, double precision)
      : rows_(rows), cols_(cols), symmetric_(symmetric), precision_(precision) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool symmetric() const { return symmetric_; }
  // The relative rounding error of the data behind K.
  double precision() const { return precision_; }

  // out ← K block
  virtual void apply(const Context& context, const ConstMatRef& block, MatRef out) = 0;
  // Writes the lower triangle of a symmetric K, and anything above it.
  virtual void write_lower(const Context& context, MatRef out) = 0;
  // Carries a block from K's rows to its columns: Kᵀ block, or for a symmetric K the block itself.
  virtual Mat lift(const Context& /*context*/, Mat block) { return block; }

 private:
  Index rows_, cols_;
  bool symmetric_;
  double precision_;
};

}  // namespace tcakit
