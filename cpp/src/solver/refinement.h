#pragma once

#include "solver/preconditioner.h"
#include "solver/search.h"

namespace tcakit {

// The second phase. It measures the residuals, grows the basis by them, and restarts when the basis
// is full. Residuals span less than a Krylov block, so no Krylov step can follow this phase.
class Refinement {
 public:
  // `tail` is about the size of K beyond the basis.
  Refinement(Search& search, double tail) : search_(search), tail_(tail) {}

  // None if it is so slow that a direct solve is the better way.
  std::optional<Solution> run(Trial trial);

 private:
  // Grows the basis by the trial's y, which gives the residuals. They are orthogonal to the old
  // basis.
  Mat extend_and_measure(Trial& trial);
  // New directions from residuals that are orthogonal to the first `checked` basis vectors.
  Mat corrections(Mat residuals, Index checked, double goal) const;
  // Factors K, once iterating without that has cost about as much.
  void precondition_if_slow(double residual);
  bool should_go_direct() const;

  Search& search_;
  double tail_;
  std::optional<Preconditioner> preconditioner_;
  bool tried_preconditioner_ = false;
};

}  // namespace tcakit
