#pragma once

#include "solver/search.h"

namespace tcakit {

// What later phases need to know of how the basis began.
struct Start {
  Index randoms = 0;  // the random vectors in the first block
  double tail = 0;    // about the size of K beyond the basis
};

// Solves objectives on one operator, and keeps its basis from one solve to the next.
// docs/solver.md has the algorithm.
class SubspaceSolver {
 public:
  SubspaceSolver(const Context& context, Operator& kernel, Span<double> weights,
                 const SubspaceSettings& settings);

  Solution solve(const Objective& objective, const Request& request);

  const SolverLog& log() const { return log_; }
  bool direct() const { return settings_.capacity == kernel_.cols(); }
  // sᵀ K s / sᵀ s, as far as the basis knows it. It is 1 if K is the identity.
  double mean_row_sum() const;

 private:
  // None where a direct solve is the better way.
  std::optional<Solution> iterate(const Objective& objective, const Request& request);
  std::optional<Solution> iterate_afresh(Search& search, Index randoms);
  Solution solve_directly(const Objective& objective, const Request& request);

  const Context& context_;
  Operator& kernel_;
  Span<double> weights_;
  SubspaceSettings settings_;
  Random random_;
  std::unique_ptr<Basis> basis_;
  Start start_;
  Index started_for_ = 0;  // components
  SolverLog log_;
};

}  // namespace tcakit
