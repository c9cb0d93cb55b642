#pragma once

// Self-training: a target's surest predictions stand in for its labels.

#include "predict/target.h"

namespace tcakit::prediction {

// Some ridges' weights, scaled so that their scores add up to the logits of equally common classes.
struct Vote {
  std::vector<std::pair<const DesignMatrix*, Mat>> weights;
  Mat logits;         // of the sample, with the source's biases
  Mat held_out;       // of its labelled examples, had each one's label been left out
  double factor = 1;  // by which the logits were scaled since

  Head head(const Target& target) const;
};

// The target's sample in one scaling, as every learner sees it.
class ScaledTarget : NonCopyable {
 public:
  ScaledTarget(const Target& target, const std::shared_ptr<const ColumnScaling>& scaling);

  // The source's own model: its scores, and its logits.
  const Mat& source_scores() const { return scores_; }
  Vote source_vote() const;
  // The same, but it has learnt from the target's labels too.
  Vote plain_vote() const;
  ScoredRows scored() const { return {designs_[0].scaling(), block_, scores_}; }
  const DesignMatrix& first_design() const { return designs_[0]; }
  // The weighted squared distance of each class's mean from the source's, under these logits.
  double mismatch(const Mat& logits) const;
  // The learners' ridges with the target's labels and the graph of its rows.
  const std::vector<Ridge>& smooth_ridges();

 private:
  const Target& target_;
  OwnedRows block_;
  std::vector<DesignMatrix> designs_, extended_;
  Mat scores_;
  double labels_part_;
  std::vector<Ridge> smooth_;
};

// The joint vote of some scaled targets, each with its weight. In each round the surest
// pseudo-labels give each class a term that pulls its means in the two domains together. They are
// those of the logits plus `log_prior`.
Vote self_trained(const std::vector<std::pair<ScaledTarget*, double>>& targets,
                  const RowVec& log_prior);

}  // namespace tcakit::prediction
