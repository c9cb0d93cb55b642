#pragma once

#include "methods/formulation.h"

namespace tcakit {

// Unasked, class shares are considered only if there are at most so many classes and domains
// together. Each has a mean to multiply with K.
constexpr Index most_judged_means = 100;

// Whether the options ask outright for class shares.
bool asks_for_shares(const Options& options);
// Whether they leave it to the fit, and it would consider them for labels of this many classes.
bool judges_shares(const Options& options, const Domains& domains, Index classes);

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

  bool may_use_shares() const { return groups_ > 0; }
  // Once the term is made: whether the fit found for itself that the shares have changed.
  bool found_changed_shares() const { return judges_ && shares_.size() > 0; }
  Demand demand() const;
  // Estimating the shares takes a product with K.
  std::shared_ptr<const ThinFactor> term(Space& space);
  // Once the term is made: a row for each target, or nothing without class shares.
  const Mat& shares() const { return shares_; }

 private:
  Setting setting_;
  bool judges_ = false;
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
