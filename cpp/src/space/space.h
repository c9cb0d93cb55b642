#pragma once

#include "data/training_set.h"
#include "features/feature_solver.h"
#include "features/thin_passes.h"
#include "kernel/low_rank.h"
#include "solver/search.h"
#include "terms/thin_factor.h"

namespace tcakit {

struct Fitted {
  Solution solution;  // its vectors are empty where they are the mapping's weights
  Mapping mapping;
  Report report;
  bool vectors_by_row = false;     // whether W has a row for each fitted row
  double mean_row_sum = HUGE_VAL;  // sᵀ K s / sᵀ s, where it is known
  // What is left of the tolerance for embedding the fitted rows in single precision.
  double embedding_allowance = 0;
  // What the space put in place of a default tolerance.
  double default_tol = 0;
  // From sums on pivots: the mapping's weights that would give W, and RitzPairs::thin.
  Mat vector_weights{};
  std::map<TermPtr, Mat> thin{};
};

// Of some combinations of rows, which are points in the kernel's feature space.
struct KernelProducts {
  Mat dots;         // Eᵀ K E
  Mat covariances;  // over the rows, of their dot products with the points
  double variance;  // of the rows themselves, summed over all directions of that space
  double count;     // Σ sᵢ
};

// An iterated space takes those covariances from at most so many rows.
constexpr Index rows_for_covariances = 4096;

// Where components are looked for. A space gives terms their moments and solves the objectives that
// they make. What it has learnt of K serves later solves.
class Space : NonCopyable {
 public:
  virtual ~Space() = default;

  virtual Fitted solve(const Objective& objective, const Request& request) = 0;
  // With `likely`, the term that the solve will probably have, the products need only be rough, and
  // any work that they share with that term is done once.
  virtual KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                         const std::shared_ptr<const ThinFactor>& likely) = 0;
  // For one solve of TCA. 0 where a fit is linear in the rows.
  virtual double expected_seconds() const { return 0; }

  // For terms that depend on the kernel.
  Memo& memo() { return memo_; }

 private:
  Memo memo_;
};

// Builds a space, given the kernel with its gamma.
using SpaceMaker = std::function<std::unique_ptr<Space>(const Kernel&)>;

// Chooses the route and its sizes, before any heavy work, for solves of up to `count` components.
// Throws MemoryLimit if nothing fits the budget. The context and the set must outlive the result.
SpaceMaker plan_space(const Context& context, const TrainingSet& set, const Options& options,
                      const Demand& demand, Index count);

// The routes that need only sums over the rows: features and nystrom, in memory or in chunks.

// Where a summed space gets its sums.
struct SumSource {
  std::function<FeatureSums(const FeatureMap&, const Sweep&)> sum;
  // The rows, if they are at hand. Without them there is one sweep, and W is not formed.
  std::optional<Rows> rows{};
  Span<double> weights{};
  // Gives thin passes on the map if they are cheaper than the whole sum, and otherwise null.
  std::function<std::shared_ptr<ThinPasses>(const FeatureMap&)> thin{};
  KernelRemainder remainder{};
};

// Sums over rows in this process. What they point to must outlive the result.
SumSource local_sums(const Context& context, const Rows& rows, Span<double> weights);
// The same with thin passes, for so many components. Without a tolerance, they choose their own.
SumSource local_thin_sums(const Context& context, const Rows& rows, Span<double> weights,
                          Index count, std::optional<double> tol);

struct SummedPlan {
  bool approximate = false;  // the Nyström route
  // Whether there is memory and time to solve from factors, if the quick solve has too much
  // rounding.
  bool may_factor = false;
  double bytes = 0;
  // Whether the tolerance leaves room for sums in single precision.
  bool may_round = false;
  bool on_pivots = false;  // in memory, where the caller checks the result and forms W
};

// For a map of `width` features on rows of `cols`. `rows` is 0 where no W is formed.
SummedPlan plan_summed(Index rows, Index cols, Index width, const Demand& demand, Index count,
                       double spare, bool own_features);

std::unique_ptr<Space> summed_space(const Context& context, FeatureMap map, SumSource source,
                                    const SummedPlan& plan);

// The exact routes that know K only by its products: dense, stored, tiled, low_rank, wide and
// sparse.

// The rows as a space sees them. What they point to must outlive it.
struct SpaceRows {
  Rows rows;
  Span<double> weights;
  // For a precomputed kernel whose rows are a selection: the columns that go with them.
  Span<Index> columns;
};

// The precision of the tiles.
enum class Arithmetic : std::uint8_t {
  full,
  single,
  mixed_precision,  // single in most passes, with a result in full: see solver/search.h
  low_rank,         // full, but most passes are inexact from pivots
};

struct IteratedPlan {
  SubspaceSettings subspace;
  Arithmetic arithmetic;
  Index warm_vectors;  // the widest first block that a warm start may fill; 0 for a random start
  Index tiles;         // of K's triangle; 0 for a dot kernel
  Index kept_tiles;
  double bytes;  // the least that it can run in
};

// The best sizes within the budget, or the smallest there are. `spare` is what is left of the
// budget once the rows and the terms' fixed parts are counted.
IteratedPlan plan_iterated(const Rows& rows, const Options& options, const Demand& demand,
                           Index count, double spare, Arithmetic arithmetic);

std::unique_ptr<Space> iterated_space(const Context& context, const SpaceRows& data,
                                      const Kernel& kernel, const IteratedPlan& plan,
                                      const LowRankStart& start = {});

// The route low_rank from sums. Null if it would take too many pivots or too much memory.
SpaceMaker pivoted_space(const Context& context, const SpaceRows& data, const LowRankStart& start,
                         const Demand& demand, const Request& request, double spare);

}  // namespace tcakit
