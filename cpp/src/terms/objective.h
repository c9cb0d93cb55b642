#pragma once

// Every method takes the largest θ of B w = θ A w, where A and B are weighted sums of terms.

#include <map>
#include <vector>

#include "terms/term.h"

namespace tcakit {

struct WeightedTerm {
  TermPtr term;
  double in_b;  // negative for a thin term that is subtracted
  double in_a;
};

class Objective {
 public:
  // Adds to B, which is kept large. A weight of 0 adds nothing.
  Objective& maximise(double weight, TermPtr term) { return add({std::move(term), weight, 0}); }
  // Adds to A, which is kept small. It must get a ridge.
  Objective& minimise(double weight, TermPtr term) { return add({std::move(term), 0, weight}); }

  const std::vector<WeightedTerm>& terms() const { return terms_; }

  // The ridge's weight in A, and the scatter's in B.
  double ridge() const;
  double scatter() const;
  // The square term of A, if it has one.
  const WeightedTerm* roughness() const;
  // The rank of what is subtracted from B, at most.
  Index losses() const;
  // How many components surely exist, and how many can, if the centred rows have this rank.
  Index sure_components(Index rank) const;
  Index most_components(Index rank) const;

 private:
  Objective& add(WeightedTerm part);

  std::vector<WeightedTerm> terms_;
};

// All that objectives need of some columns P.
struct Moments {
  double count = 0;  // Σ sᵢ
  RowVec mean;
  Mat scatter;  // Pᵀ H S H P
  // Of H P. The key keeps the term alive, so no later term can take its address.
  std::map<TermPtr, Moment> of_terms;

  // The objective's terms that have no moment yet. Those of any other term are dropped.
  std::vector<TermPtr> keep_only(const Objective& objective);

  // Pᵀ T P for a square term or the scatter.
  const Mat& square(const TermPtr& term) const {
    return term->shape() == Term::Shape::scatter ? scatter : of_terms.at(term).values;
  }
  ThinRows thin(const Context& context, const TermPtr& term) const {
    return term->thin_rows(context, of_terms.at(term), mean, count);
  }
};

}  // namespace tcakit
