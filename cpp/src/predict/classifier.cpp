// Adapting a classifier. docs/predictors.md has the steps in words.

#include <cmath>
#include <deque>
#include <limits>
#include <numeric>

#include "predict/pseudo_labels.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// A class of no weight or no share is never predicted, yet its logit stays finite.
RowVec log_of(const RowVec& values) {
  return values.cwiseMax(std::numeric_limits<double>::min()).array().log();
}

RowVec at_outputs(const std::vector<double>& values, const std::vector<Index>& outputs) {
  return Eigen::Map<const RowVec>(values.data(), length(values))(outputs);
}

// Turns a head of logits for equally common classes into one for these shares and the class
// weights.
void add_priors(const PredictorOptions& options, const std::vector<Index>& outputs,
                const RowVec& before, const RowVec& shares, double softness, Head& head) {
  RowVec priors = log_of(shares);
  if (options.balanced) {
    // A rare class that has become common must not be favoured twice. So the share that is divided
    // out follows the domain's own, as far as that lies between the source's and an even one. The
    // rest counts only as far as the source is even: a rare class must not be ignored.
    const double even = 1 / real(shares.size());
    priors -= log_of(shares.cwiseMax(before.cwiseMin(even)).cwiseMin(before.cwiseMax(even)));
    priors *= before.minCoeff() / before.maxCoeff();
  }
  head.intercept += priors;
  head.scale(RowVec::Constant(shares.size(), softness));
  if (!options.class_weights.empty())
    head.intercept += log_of(at_outputs(options.class_weights, outputs));
}

// Those of the source's movable features, if its classes had these shares.
RowVec variances_with(const Source& source, const RowVec& shares) {
  const RowVec means = shares * source.means;
  return shares * (source.variances + (source.means.rowwise() - means).cwiseAbs2());
}

// Gives the target the means and spreads that the source would have with these shares.
std::shared_ptr<const Frame> standardised(const Target& target, const RowVec& target_shares) {
  const Source& source = target.source;
  const RowVec shares = target_shares * target.from_source.transpose();
  const RowVec means = shares * source.means;
  const RowVec wanted = variances_with(source, shares).cwiseSqrt();
  const double floor =
      target.job.tuning.spread_floor *
          ((wanted.cwiseAbs2() + target.spreads.cwiseAbs2()) / 2).cwiseSqrt().mean() +
      epsilon;
  const RowVec found = wanted + target.trust.cwiseProduct(target.spreads - wanted);
  return target.moved(target.trust.cwiseProduct(target.means - means),
                      (wanted.array() + floor) / (found.array() + floor));
}

// The mean square of the columns' moves beyond the classes' means, in standard deviations, and of
// the logarithms of their stretches.
double displacement(const Target& target) {
  const Source& source = target.source;
  if (target.trust.sum() == 0) return 0;
  const RowVec variances = variances_with(source, source.shares).array() + epsilon;
  const RowVec nearest = target.means.cwiseMax(source.means.colwise().minCoeff())
                             .cwiseMin(source.means.colwise().maxCoeff());
  const RowVec stretches =
      (target.spreads.cwiseAbs2().cwiseQuotient(variances).array().max(1.0)).log() / 2;
  const RowVec squares =
      (target.means - nearest).cwiseAbs2().cwiseQuotient(variances) + stretches.cwiseAbs2();
  return target.trust.dot(squares) / real(squares.size());
}

// A shifted class may be taken for several. So more pass for one if the target is no wider than
// one.
double belief_in_one_class(const Target& target, const RowVec& before, const RowVec& estimate) {
  const Source& source = target.source;
  const Tuning& tuning = target.job.tuning;
  const RowVec weights =
      target.trust.array() / (variances_with(source, source.shares).array() + epsilon);
  const double within = weights.dot(source.shares * source.variances);
  const double width =
      (weights.dot(target.spreads.cwiseAbs2()) - within) / (target.trust.sum() - within);
  const double narrow =
      target.trust.sum() > within ? 1 - step_at(tuning.narrow_target, width, 4) : 0;
  const double classes = effective_classes(before);
  const double further =
      std::max(std::min(tuning.fewest_classes - 1, (classes - 1) / 4), narrow * (classes - 2) / 2);
  return 1 - step_at(further, effective_classes(estimate) - 1, 4);
}

Index winner_of(const Mat& logits, Index row) {
  Index winner = 0;
  logits.row(row).maxCoeff(&winner);
  return winner;
}

class Adaptation {
 public:
  explicit Adaptation(const Target& target)
      : target_(target),
        job_(target.job),
        tuning_(job_.tuning),
        before_(target.source.shares * target.from_source),
        given_(outlooks_.emplace_back(target, target.as_given)),
        shift_(unexplained_shift(job_.context, given_.class_means(), given_.mean())) {
    if (!job_.options.class_shares.empty()) {
      known_ = at_outputs(job_.options.class_shares, target.outputs);
    } else if (!job_.options.estimate_shares && !has_new_class()) {
      known_ = before_;
    }
  }

  Adapted run();

 private:
  // An adapted vote under one supposition about the shares.
  struct Guess {
    Vote vote;
    Mat unadapted;  // the source's own scores, in the supposition's frame
    double mismatch;
  };

  bool has_new_class() const { return target_.outputs.size() > target_.source.outputs.size(); }
  RowVec estimate_from(const Mat& logits) const {
    return likeliest_shares(job_, logits, target_.weights, before_);
  }
  Outlook& outlook_for(const RowVec& shares);
  Guess guess(Outlook& outlook, const RowVec& log_prior);
  void adapt(Outlook& unchanged, const Mat& plain, double amount);
  void add(const Vote& vote, const Mat& unadapted, double part);
  RowVec believed_shares(const Mat& logits, double trust) const;
  double softness(const RowVec& shares, double separation) const;
  std::string reason(double separation) const;
  Watch watch(const Outlook& unchanged) const;

  const Target& target_;
  const Job& job_;
  const Tuning& tuning_;
  RowVec before_;
  std::optional<RowVec> known_;
  std::deque<Outlook> outlooks_;
  Outlook& given_;
  double shift_;
  double labels_part_ = 0, signal_ = 0;

  // The answer so far: the sum of some votes, and of the source's own scores in their frames.
  Head head_{RowVec::Zero(before_.size()), {}};
  Mat logits_ = Mat::Zero(target_.examples.count(), before_.size()), unadapted_ = logits_;
  double amount_ = 0;
  double shown_ = 0;      // the belief that there is a shift at all
  double fault_ = 0;      // the belief that the columns have moved further than a population would
  double one_class_ = 0;  // the belief that the target's rows are of a single class
};

// The source's moments say nothing of a class that it lacks, so such a target is taken as given.
Outlook& Adaptation::outlook_for(const RowVec& shares) {
  if (has_new_class() || target_.trust.sum() == 0) return given_;
  return outlooks_.emplace_back(target_, standardised(target_, shares));
}

Adaptation::Guess Adaptation::guess(Outlook& outlook, const RowVec& log_prior) {
  const double own = &outlook == &given_ ? 0 : 1 / (1 + tuning_.given_vote);
  Voters voters = voters_of(given_.smooth_ridges(labels_part_), 1 - own);
  if (own > 0) {
    for (const auto& voter : voters_of(outlook.smooth_ridges(labels_part_), own))
      voters.push_back(voter);
  }
  Vote vote = adapted_vote(voters, signal_, log_prior);
  const double mismatch = outlook.mismatch(vote.logits.rowwise() + log_prior);
  return {std::move(vote), outlook.source_scores(), mismatch};
}

void Adaptation::add(const Vote& vote, const Mat& unadapted, double part) {
  if (part == 0) return;
  std::vector<Index> columns(before_.size());
  std::iota(columns.begin(), columns.end(), 0);
  for (const auto& [sight, weights] : vote.weights) head_.add(sight->head(part * weights), columns);
  logits_ += part * vote.logits;
  unadapted_ += part * unadapted;
}

// Standardising the target needs its shares. Unless they are known, two suppositions are tried:
// that they are the source's, and that they are what adapting the rows as given finds.
void Adaptation::adapt(Outlook& unchanged, const Mat& plain, double amount) {
  const double heed = before_.size() == 2 ? tuning_.two_class_prior : tuning_.many_class_prior;
  const Guess first = guess(unchanged, heed * log_of(known_.value_or(before_)));
  if (known_) {
    add(first.vote, first.unadapted, amount_ = amount);
    return;
  }
  // With no prior, the rounds would split a class that has become common.
  const Mat alone = guess(given_, heed * log_of(believed_shares(plain, 1))).vote.logits;
  RowVec estimate = estimate_from(alone);
  // Rows of a single class do not show where the others have gone.
  const double lone = belief_in_one_class(target_, before_, estimate);
  // Under a large shift the rows as given mislead, so the first guess has up to half of the say.
  estimate += (1 - lone) * step_at(tuning_.misleading_shift, shift_, 2) / 2 *
              (estimate_from(first.vote.logits) - estimate);
  const Guess second = guess(outlook_for(estimate), heed * log_of(believed_shares(alone, 1)));
  double changed = step_at(tuning_.even_mismatch, first.mismatch / second.mismatch, 8);
  if (changed < tuning_.least_part || changed > 1 - tuning_.least_part)
    changed = std::round(changed);
  one_class_ = changed * lone;
  add(first.vote, first.unadapted, amount * (1 - changed));
  add(second.vote, second.unadapted, amount * (changed - one_class_));
  amount_ = amount * (1 - one_class_);
}

// The source's shares move towards the estimate, and then towards those of any known labels.
RowVec Adaptation::believed_shares(const Mat& logits, double trust) const {
  if (known_) return *known_;
  const Index rows = logits.rows(), labelled = target_.responses.rows();
  const RowVec estimate = estimate_from(logits);
  const double explained = std::max(1 - target_.source.error(), 0.0);
  const double belief =
      trust * belief_in(estimate, before_, shift_, real(rows) * explained, tuning_);
  RowVec shares = before_ + belief * (estimate - before_);
  if (labelled == 0) return shares;
  const Vec own = target_.weights.head(labelled);
  const double evidence = real(rows - labelled) * explained * explained;
  const double worth = real(shares.size()) + std::min(evidence, tuning_.estimate_in_labels) /
                                                 (1 + tuning_.error_per_shift * shift_);
  const double part = real(labelled) / (real(labelled) + worth);
  return (1 - part) * shares + part * own.transpose() * target_.responses / own.sum();
}

// The source's held-out rows cannot show the mistakes that a shift causes. Where adapting overrules
// the source's own model, or the classes overlap and a shift is left, the answers are less sure.
double Adaptation::softness(const RowVec& shares, double separation) const {
  const Mat logits = logits_.rowwise() + log_of(shares);
  const Mat own = (target_.source.sharpness * unadapted_).rowwise() +
                  (target_.source.biases * target_.from_source + log_of(shares));
  double changed = 0;
  for (Index i = 0; i < logits.rows(); ++i) {
    if (winner_of(logits, i) != winner_of(own, i))
      changed += (1 - labels_part_) * target_.weights(i);
  }
  const double chance = 1 / real(shares.size());
  const double doubt = tuning_.doubt_per_shift * (1 - separation) * shift_ * shift_;
  const double confidence =
      std::min(chance + (confidence_of(logits, target_.weights) - chance) / (1 + doubt),
               1 - tuning_.doubt_per_change * shift_ * changed);
  return softening(job_.context, logits, target_.weights, confidence);
}

std::string Adaptation::reason(double separation) const {
  const long missed = std::lround(100 * std::min(target_.source.error(), 1.0));
  std::string said =
      text("The source's classes ", separation < 0.5 ? "overlap" : "lie apart",
           ": held-out rows leave ", missed, "% of the labels' variance unexplained.");
  if (std::max(separation, fault_) < 0.5) {
    said +=
        " A shift cannot then be told from another population, so the model stays near the "
        "source's.";
  } else if (shown_ < 0.5) {
    said += " But the target shows no shift beyond chance, so the model stays near the source's.";
  } else if (one_class_ > 0.5) {
    said += " But the target's rows seem to be of one class, so the model stays near the source's.";
  } else if (amount_ < 0.5) {
    said += " But the target has too few rows to show its shift.";
  } else if (separation < 0.5) {
    said += " But the columns have moved so far that it was taken for a fault of measurement.";
  } else {
    said += " So the target's classes were moved onto them.";
  }
  if (labels_part_ == 0) return said;
  return text(said, " The target's labels have ", std::lround(100 * labels_part_),
              "% of the weight.");
}

Watch Adaptation::watch(const Outlook& unchanged) const {
  std::vector<Glance> glances{given_.glance()};
  if (&unchanged != &given_) glances.push_back(unchanged.glance());
  std::vector<Index> classes(logits_.rows());
  for (Index i = 0; i < logits_.rows(); ++i) {
    classes[i] = winner_of(i < target_.responses.rows() ? target_.responses : logits_, i);
  }
  return target_watch(unchanged.first_sight(), glances, classes, amount_);
}

Adapted Adaptation::run() {
  const Index rows = target_.examples.count(), labelled = target_.responses.rows();
  const double separation = 1 - step_at(tuning_.overlap_error, target_.source.error(), 8);
  fault_ = step_at(tuning_.foreign_move, displacement(target_), 4);
  // The features' variance is 1, so this is the squared distance between two samples' means.
  const double chance = 1 / real(rows) + 1 / target_.source.count;
  shown_ = std::max(fault_, step_at(tuning_.chance_shifts * chance, shift_, 4));
  if (target_.source.encoding.word_slots > 0) shown_ = 1;  // Those features miss new words.
  const double amount =
      std::max(separation, fault_) * shown_ * step_at(tuning_.half_trusted_rows, real(rows), 4);
  Outlook& unchanged = amount < tuning_.least_part ? given_ : outlook_for(known_.value_or(before_));
  const auto part_in = [&](const Outlook& outlook) {
    return target_.labels_part(target_.responses - outlook.source_scores().topRows(labelled));
  };
  labels_part_ =
      amount * std::min(part_in(given_), part_in(unchanged)) + (1 - amount) * part_in(given_);
  if (has_new_class()) {  // It must weigh as much as any of the source's.
    const double classes = real((target_.examples.label_weights.array() > 0).count());
    labels_part_ =
        std::max(labels_part_, classes / (classes + real(length(target_.source.outputs))));
  }

  const std::vector<Ridge> ridges = given_.plain_ridges(labels_part_);
  const Vote plain = plain_vote(voters_of(ridges, 1), signal_);
  if (amount >= tuning_.least_part) adapt(unchanged, plain.logits, amount);
  add(plain, given_.source_scores(), 1 - amount_);
  head_.intercept += target_.source.biases * target_.from_source;

  const RowVec shares = believed_shares(logits_, 1 - separation * one_class_);
  add_priors(job_.options, target_.outputs, before_, shares, softness(shares, separation), head_);

  // What is reported is the estimate itself, or with labels the mean of each row's best guess.
  RowVec found = known_.value_or(estimate_from(logits_));
  if (!known_ && labelled > 0) {
    Mat chances = logits_.rowwise() + log_of(shares);
    take_softmax(chances);
    chances.topRows(labelled) = target_.responses;
    found = target_.weights.transpose() * chances;
  }
  return {std::move(head_), found, amount_, reason(separation), watch(unchanged)};
}

}  // namespace

Adapted adapt_classifier(const Target& target) { return Adaptation(target).run(); }

Head unadapted_classifier(const Job& job, const Source& source, const RowVec& shares) {
  Head head = source_head(job, source, source.frame);
  head.scale(RowVec::Constant(shares.size(), source.sharpness));
  head.intercept += source.biases;
  add_priors(job.options, source.outputs, source.shares, shares, 1, head);
  return head;
}

}  // namespace tcakit::prediction
