#pragma once

#include "base/random.h"
#include "solver/basis.h"

namespace tcakit {

using WarmStart = std::function<Mat(Index known)>;

struct SubspaceSettings {
  Index count;          // the most components that a solve asks for
  Index width;          // vectors in a Krylov block
  Index capacity;       // vectors in the basis. All of K's columns make the solve direct.
  double spare_bytes;   // of the budget
  double direct_bytes;  // what a direct solve would take
  std::uint64_t seed;
  // Estimates of K's leading eigenvectors, which the first solve starts from, beside so many
  // known vectors. If it is unset or gives none, the start is random.
  WarmStart warm_start{};
};

// On fewer rows than this, checking the residuals or restarting costs more than several passes.
constexpr Index few_rows = 4000;
// Random vectors in the first block. It finds up to so many copies of a repeated eigenvalue.
constexpr Index fewest_randoms = 6;

// Spare basis vectors: for any fit, for a graph or repeated solves, and to put off a restart.
enum class Slack : std::int16_t { usual = 64, roomy = 224, no_restart = 320 };

// The vectors in a pass that refines so many components. Their y add few directions to them.
constexpr Index refinement_width(Index count) { return round_up(count + 4, 8); }

// About how many passes TCA takes.
double usual_passes(Index count, Index width);
// The fewest basis vectors with which the iteration can restart, and the most that pay.
Index least_capacity(Index count, Index width, const Demand& demand);
Index ample_capacity(Index count, Index width, const Demand& demand, Slack slack);
// The solver's peak memory with such a basis, for a K of this shape.
double subspace_bytes(Index rows, Index cols, Index count, Index width, Index capacity);

// With z = K w, the residual B w − θ A w is Kᵀ y − θμ w, where y = (T_B − θ T_A) z sums the terms
// that act on z. The residual has no part in the basis, so it is what Kᵀ y has outside it. Once y
// is in the basis, P gives K y: the pass that grows the basis by y also checks the pairs it came
// from.

// The y of each pair, scaled so that the length of its residual is the relative residual.
Mat residual_preimages(const Context& context, const Basis& basis, const Objective& objective,
                       const RitzPairs& ritz, double tol);

// What the phases of an iterative solve share. docs/solver.md describes the whole.

// What a solver has done so far, over all its solves.
struct SolverLog {
  Index passes = 0;
  Index refinements = 0;  // among the passes
  Index restarts = 0;
};

// The best components in the basis, and the vectors y from which their residuals follow.
struct RitzIterate {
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
  // The same for Basis::refinement.
  void refine(const Mat& coordinates, const Mat& mix);
  // Solves the reduced problem. If rounding spoils that, it rotates the basis and solves again.
  RitzPairs rayleigh_ritz();
  RitzIterate with_residuals(RitzPairs ritz) const;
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

// On many rows the rounding errors of inexact passes largely cancel, and a refinement may have
// nothing to mend. A sample of the refinement's rows shows whether that is so.

// The Gram matrix of the errors in P · directions, or none if they call for a refinement. The mix
// gives the iterate's components from the directions, and then their y, scaled to relative errors.
std::optional<Mat> harmless_errors(const Search& search, const Mat& directions, const Mat& mix);

// The second phase, in which `tail` is about the size of K beyond the basis. It gives nothing if it
// is so slow that a direct solve is the better way.
std::optional<Solution> davidson(Search& search, double tail, RitzIterate current);

// Most passes may be inexact passes: products in single precision, which take half the time. They
// leave an error in each column of P. But a result rests on few combinations of the columns: the
// components and their y. One pass in double precision refines those, and later inexact passes add
// only small corrections, in which their error does not show.

// The relative error that inexact passes have left in each pair's embedding and in its residual.
Vec inexact_errors(const Search& search, const RitzIterate& current);

// Takes a pass in double precision on the directions in which that error lies, unless a sample of
// that pass's rows shows the error to be small enough.
void refine(Search& search, const RitzIterate& current);

}  // namespace tcakit
