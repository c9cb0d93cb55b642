#pragma once

#include "terms/term.h"

namespace tcakit {

inline double default_tolerance(bool single_precision) { return single_precision ? 1e-4 : 1e-6; }

// What one solve is asked for.
struct Request {
  Index count;  // components
  double tol;
  Index max_passes;
  bool is_default = false;  // Whether a space may choose another tolerance.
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

// The reduced problem B c = θ A c, for components w = V c, solved from the moments of P = K V.

// How well P is known. Each figure is the length of a column.
struct Uncertainty {
  double noise = 0;
  // If the columns of P that are only noise were set to 0: the shortest of the others.
  double least_column = 0;
};

// The solutions, largest θ first.
struct RitzPairs {
  Vec values;
  Mat coefficients;  // columns of length 1
  Vec energies;      // cᵀ B c
  // For each thin term, Eᵀ P c. It is accurate even where it is far below the rounding error of
  // that product, as it is for a term that the solution keeps small.
  std::map<TermPtr, Mat> thin;

  // Each pair's relative error from the rounding in this solve.
  Vec rounding;
  // An error in P of size ν moves the thin terms enough to put the pairs off by ν times this.
  double thin_sensitivity = 0;
  // Whether a pair that is only noise came before one that is not, and so ended the list.
  bool cut_short = false;
  // The relative drop from the last θ to the second one after it.
  double gap = 1;
  // Left for the owner of P to fill in.
  Uncertainty uncertainty;

  Index count() const { return values.size(); }
};

// `noise` holds the squared error in each column of P. A pair that is made only of that does not
// exist, and ends the list.
RitzPairs solve_pencil(const Context& context, const Moments& moments, const Objective& objective,
                       Index count, const Vec& noise);

// The pairs' errors, with what an uncertain P adds to them.
Rounding rounding_of(const Context& context, const Moments& moments, const Objective& objective,
                     const RitzPairs& ritz);

// ‖H P c‖ for each pair.
Vec sizes_of(const Context& context, const Moments& moments, const RitzPairs& ritz);

}  // namespace tcakit
