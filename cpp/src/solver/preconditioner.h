#pragma once

#include <optional>

#include "base/buffer.h"
#include "solver/basis.h"

namespace tcakit {

// A heavy graph makes A ≈ λK𝓛K + μI ill-conditioned all along K's spectrum, which no low-rank
// model of K mends. λ(K + δI) D (K + δI) is close to it, where D holds the degrees, d is their mean
// and δ² = μ / λd. That takes one Cholesky factorisation: n³/3 operations and n² doubles.
class Preconditioner {
 public:
  // None if K is not positive semidefinite.
  static std::optional<Preconditioner> factor(const Context& context, Operator& kernel,
                                              const Basis& basis, const Objective& objective);

  // block ← (K + δI)⁻¹ D⁻¹ (K + δI)⁻¹ block, up to a factor
  void apply(const Context& context, MatRef block) const;

  static double bytes(Index rows) {
    return 8 * static_cast<double>(rows) * static_cast<double>(padded_stride(rows));
  }

 private:
  explicit Preconditioner(Index rows) : memory_(rows * padded_stride(rows)), rows_(rows) {}
  MatMap lower() const {
    return {memory_.data(), rows_, rows_, Eigen::OuterStride<>(padded_stride(rows_))};
  }

  Buffer<double> memory_;
  Index rows_;
  Vec inverse_degrees_;
};

}  // namespace tcakit
