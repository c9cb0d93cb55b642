#pragma once

// The reduced problem B c = θ A c, for components w = V c, solved from the moments of P = K V.

#include "solver/solution.h"
#include "terms/objective.h"

namespace tcakit {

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
