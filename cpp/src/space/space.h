#pragma once

#include <memory>

#include "base/memo.h"
#include "kernel/mapping.h"
#include "solver/solution.h"
#include "tcakit/model.h"
#include "terms/objective.h"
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
class Space {
 public:
  Space() = default;
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;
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

}  // namespace tcakit
