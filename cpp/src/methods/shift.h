#pragma once

#include "methods/formulation.h"

namespace tcakit {

// The term ‖Eᵀz‖², where E Eᵀ = L is the mean of e eᵀ over all pairs of domains.
//
// Plainly, e takes one domain's mean from the other's. With class shares, each domain's mean first
// loses Σ π_c m_c, where π holds its shares and m_c is the mean of class c over the sources. What
// is left is the shift that the shares cannot explain (Zhang, Schölkopf, Muandet and Wang, ICML
// 2013).
class DomainShift {
 public:
  // Checks the options about class shares.
  explicit DomainShift(const Setting& setting);

  bool uses_shares() const;
  Demand demand() const;
  // Estimating the shares takes a product with K.
  std::shared_ptr<const ThinFactor> term(Space& space);
  // Once the term is made: a row for each target, or nothing without class shares.
  const Mat& shares() const { return shares_; }

 private:
  Setting setting_;
  Index groups_ = 0;  // classes, or at most so many clusters of real targets
  Mat shares_;
};

// A method whose shift term is that one.
class ShiftFormulation : public Formulation {
 public:
  explicit ShiftFormulation(const Setting& setting) : setting_(setting), shift_(setting) {}

  bool adapts() const override { return setting_.set.domains().count > 1; }
  Mat class_shares() const override { return shift_.shares(); }

 protected:
  Setting setting_;
  DomainShift shift_;
};

}  // namespace tcakit
