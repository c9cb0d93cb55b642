#pragma once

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
  // basis. With `extend` false, they lack what K makes of the y's part outside the basis.
  Mat measure(Trial& trial, bool extend);
  // Polishes the basis and renews the trial, if drafts have left too much error in it.
  bool polish_if_needed(Trial& trial);
  Solution solution_of(const Trial& trial, double residual) const;
  bool should_go_direct() const;

  Search& search_;
  double tail_;
  int polishes_ = 0;
};

}  // namespace tcakit
