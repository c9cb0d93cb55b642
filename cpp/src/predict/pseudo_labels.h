#pragma once

#include <memory>
#include <vector>

#include "predict/novelty.h"

namespace tcakit::prediction {

// The target's sample in one frame, as every learner sees it.
class Outlook {
 public:
  Outlook(const Target& target, const std::shared_ptr<const Frame>& frame);
  Outlook(const Outlook&) = delete;
  Outlook& operator=(const Outlook&) = delete;
  ~Outlook() = default;

  // The scores of the source's own model.
  Mat source_scores() const;
  Glance glance() const;
  const Sight& first_sight() const { return sights_[0]; }
  // In the first learner's features, the source's class means and the target's mean.
  Mat class_means() const;
  RowVec mean() const;
  // The weighted squared distance of each class's mean from the source's, under these logits.
  double mismatch(const Mat& logits) const;

  // The learners' ridges with the target's labels, and with the graph of its rows too.
  std::vector<Ridge> plain_ridges(double labels_part) const;
  const std::vector<Ridge>& smooth_ridges(double labels_part);

 private:
  const Target& target_;
  std::shared_ptr<const Frame> frame_;
  Block block_;
  std::vector<Sight> sights_, extended_;
  std::vector<Ridge> smooth_;
};

// Some ridges' weights, scaled so that their scores add up to the logits of equally common classes.
struct Vote {
  std::vector<std::pair<const Sight*, Mat>> weights;
  Mat logits;  // of the sample, with the source's biases
};

// Ridges, each with how much it counts.
using Voters = std::vector<std::pair<const Ridge*, double>>;
Voters voters_of(const std::vector<Ridge>& ridges, double weight);

// The vote with no class terms, and the part of the labels' variance that it explains.
Vote plain_vote(const Voters& voters, double& signal);

// The vote after rounds in which the target's surest pseudo-labels give each class a term that
// pulls its means in the two domains together. It is scaled to have the plain vote's signal. The
// pseudo-labels are those of the logits plus `log_prior`.
Vote adapted_vote(const Voters& voters, double signal, const RowVec& log_prior);

}  // namespace tcakit::prediction
