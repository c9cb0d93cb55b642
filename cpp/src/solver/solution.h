#pragma once

#include <algorithm>

#include "terms/objective.h"

namespace tcakit {

inline double default_tolerance(bool single_precision) { return single_precision ? 1e-4 : 1e-6; }

// What one solve is asked for.
struct Request {
  Index count;  // components
  double tol;
  Index max_passes;
};

// Estimates of each component's relative error from rounding.
struct Rounding {
  Vec total;
  // The part that is due only to the component being small beside K.
  Vec faintness;

  double worst() const { return total.size() > 0 ? total.maxCoeff() : 0; }
};

// The leading components, each w with length 1.
struct Solution {
  Vec values;     // θ
  Vec energies;   // wᵀ B w
  Mat vectors;    // W
  Mat embedding;  // K W, where the space has it at no cost
  double residual = 0;
  Rounding rounding;
  // False if there is reason to think that rounding has hidden further components.
  bool complete = true;
  // False if it cannot be ruled out, so that a more careful solve is worth its cost.
  bool surely_complete = true;

  Index count() const { return values.size(); }

  // Sets those two flags, for rows that may have this rank once they are centred.
  void judge_count(const Objective& objective, Index wanted, Index rank) {
    complete = complete && count() >= std::min(wanted, objective.sure_components(rank));
    surely_complete = complete && count() >= std::min(wanted, objective.most_components(rank));
  }
  bool within(double tol) const { return complete && surely_complete && rounding.worst() <= tol; }
};

}  // namespace tcakit
