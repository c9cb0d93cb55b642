#pragma once

// How common each group is in each target. Shares have a row for each target.

#include "predict/ridge.h"

namespace tcakit::prediction {

// The means of the reference groups and of the targets, in a view.
class GroupMeans {
 public:
  GroupMeans(const Context& context, const Ridge& ridge);

  // The shares whose mixture of the groups is nearest to each target's mean.
  const Mat& nearest_shares() const { return nearest_; }
  // From each target's mean to the mixture with these shares.
  Mat shifts(const Mat& shares) const { return shares * groups_ - targets_; }
  // The squared length of the shift that no shares explain, for each target.
  Vec unexplained() const { return shifts(nearest_).rowwise().squaredNorm(); }

 private:
  Mat groups_, targets_, nearest_;
};

// The reference examples' shares, for every target.
Mat unchanged_shares(const Examples& examples);

// Each target's part of the weight of all targets.
Vec target_weights(const Examples& examples);

// The shares that make the targets' rows likeliest, by expectation-maximisation (Saerens, Latinne
// and Decaestecker, 2002). `logits` are the sample's, for equally common classes.
Mat likeliest_shares(const Context& context, const Examples& examples, const Mat& logits);

// From 0 to 1, for each target. Any shift moves the estimate, as does chance, so a change in the
// shares is believed only if it is large beside both.
Vec belief_in(const Mat& estimate, const Examples& examples, const Vec& unexplained);

// The unchanged shares, moved towards the estimate as far as it is believed.
Mat believed_shares(const Mat& estimate, const Examples& examples, const Vec& belief);

}  // namespace tcakit::prediction
