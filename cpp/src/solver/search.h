#pragma once

// What the phases of an iterative solve share. docs/solver.md describes the whole.

#include <functional>
#include <optional>

#include "base/random.h"
#include "solver/basis.h"
#include "solver/sizes.h"

namespace tcakit {

// What a solver has done so far, over all its solves.
struct SolverLog {
  Index passes = 0;
  Index polishes = 0;  // among the passes
  Index restarts = 0;
};

// The best components in the basis, and the vectors y from which their residuals follow.
struct Trial {
  RitzPairs ritz;
  Mat inside;   // the coordinates of the y in the basis
  Mat outside;  // the rest of them
  double goal;  // the residual to aim for
};

// One solve: an objective, a basis that grows, and the passes that are left.
class Search {
 public:
  Search(const Context& context, Operator& kernel, Basis& basis, const Objective& objective,
         const Request& request, const SubspaceSettings& settings, SolverLog& log);

  // Whether so many passes may be taken. One more is always held back for the last check.
  bool may_pass(Index count = 1) const { return passes_ + count < request.max_passes; }
  Index passes() const { return passes_; }
  // The vectors that this solve has multiplied by K.
  Index multiplied() const { return multiplied_; }

  // Takes a pass, unless there is no direction.
  void extend(const Mat& directions);
  // The same for Basis::polish.
  void polish(const Mat& coordinates, const Mat& mix);
  // Solves the reduced problem. If rounding spoils that, it sharpens the basis and solves again.
  RitzPairs settle();
  Trial trial_of(RitzPairs ritz) const;
  Solution solution_of(const RitzPairs& ritz, double residual) const;

  const Context& context;
  Operator& kernel;
  Basis& basis;
  const Objective& objective;
  const Request request;
  const SubspaceSettings& settings;
  SolverLog& log;

 private:
  // Runs `pass` on so many vectors, and counts it.
  void take_pass(Index width, const std::function<void()>& pass);

  Index passes_ = 0;
  Index multiplied_ = 0;
};

}  // namespace tcakit
