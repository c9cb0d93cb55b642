#pragma once

#include <memory>

#include "base/random.h"
#include "solver/basis.h"
#include "solver/pace.h"
#include "solver/preconditioner.h"
#include "solver/sizes.h"
#include "solver/solution.h"

namespace tcakit {

// Solves objectives on one operator. The basis starts as a block Krylov space of K, grows by
// residuals, and is kept from one solve to the next.
class SubspaceSolver {
 public:
  SubspaceSolver(const Context& context, Operator& kernel, const SubspaceSettings& settings);

  Solution solve(const Objective& objective);

  Index passes() const { return passes_; }
  bool direct() const { return settings_.capacity == kernel_.cols(); }
  // 1ᵀ K 1, as far as the basis knows it.
  double kernel_total() const;

 private:
  Solution iterate(const Objective& objective);
  Solution solve_directly(const Objective& objective);
  Solution solution_of(const RitzPairs& ritz, double residual) const;

  Mat sources_of(const Objective& objective, const RitzPairs& ritz);
  // From the sources' coordinates in the basis and their rest. May take a pass, which also grows
  // the basis.
  Mat residuals_of(const Objective& objective, Mat inside, Mat outside);
  // Shrinks the basis, and gives the pairs their new coordinates.
  void restart(const Objective& objective, RitzPairs& ritz, const Mat& previous);

  void start(const Objective& objective, Index randoms);
  // Whether the basis is still a Krylov space that holds the solution, and can grow as one.
  bool is_krylov() const;
  // False if it is time to step by residuals.
  bool step_plainly(const Objective& objective, const Mat& outside, Pace& pace);
  void extend(const Mat& directions, const Objective& objective);
  // A plain Krylov step from the newest block, made up to `width` with random vectors.
  void continue_krylov(const Objective& objective, Index width);
  Mat random_block(Index cols);
  // New directions from residuals that are orthogonal to the first `checked` basis vectors.
  Mat corrections(const Objective& objective, Mat residuals, Index checked);
  bool should_go_direct() const;
  // One pass is always held back for the last check.
  bool may_pass(Index count = 1) const {
    return passes_ - first_pass_ + count < settings_.max_passes;
  }

  const Context& context_;
  Operator& kernel_;
  SubspaceSettings settings_;
  Random random_;
  std::unique_ptr<Basis> basis_;
  std::optional<Preconditioner> preconditioner_;
  bool tried_preconditioner_ = false;
  bool krylov_ = false;
  double goal_ = 0;  // for the residual; at most the tolerance
  Index passes_ = 0;
  Index first_pass_ = 0;  // of this solve
  Index multiplied_ = 0;  // vectors, in this solve
  Index newest_ = 0;      // width of the last block
  Index randoms_ = 0;     // in the first block
  double tail_ = 0;       // about the size of K beyond the basis
};

}  // namespace tcakit
