// Adapting a classifier: its hypotheses about the shift, and their weights. docs/predictors.md has
// the steps in words.

#include <deque>

#include "predict/pseudo_labels.h"

namespace tcakit::prediction {
namespace {

// From logits for equally common classes to those for these shares.
RowVec priors_for(const PredictorOptions& options, const RowVec& before, const RowVec& shares) {
  if (!options.balanced) return log_of(shares);
  // A rare class that has become common must not be favoured twice. So the share that is divided
  // out follows the domain's own, as far as that lies between the source's and an even one. The
  // rest counts only as far as the source is even: a rare class must not be ignored.
  const double even = 1 / real(shares.size());
  const RowVec divided = shares.cwiseMax(before.cwiseMin(even)).cwiseMin(before.cwiseMax(even));
  return (log_of(shares) - log_of(divided)) * before.minCoeff() / before.maxCoeff();
}

// Gives the target the means and spreads that the source would have with these shares.
std::shared_ptr<const ColumnScaling> standardised(const Target& target,
                                                  const RowVec& target_shares) {
  const Source& source = target.source;
  const RowVec shares = target_shares * target.from_source.transpose();
  const RowVec wanted = source.variances_with(shares).cwiseSqrt();
  const double floor =
      tuning::spread_floor *
          ((wanted.cwiseAbs2() + target.spreads.cwiseAbs2()) / 2).cwiseSqrt().mean() +
      epsilon;
  const ColumnEffects effects =
      column_effects(source, shares, target.means, target.spreads, target.trust, floor);
  return target.moved(effects.offsets, effects.gains.cwiseInverse());
}

// The mean square of the columns' moves beyond the classes' means, in standard deviations, and of
// the logarithms of their stretches.
double displacement(const Target& target) {
  const Source& source = target.source;
  if (target.trust.sum() == 0) return 0;
  const RowVec variances = source.variances_with(source.shares).array() + epsilon;
  const RowVec nearest = target.means.cwiseMax(source.means.colwise().minCoeff())
                             .cwiseMin(source.means.colwise().maxCoeff());
  const RowVec stretches =
      (target.spreads.cwiseAbs2().cwiseQuotient(variances).array().max(1.0)).log() / 2;
  const RowVec squares =
      (target.means - nearest).cwiseAbs2().cwiseQuotient(variances) + stretches.cwiseAbs2();
  return target.trust.dot(squares) / real(squares.size());
}

// How much of the spread between the source's classes the target's columns have: 1 for the source's
// own mix under any offset, and 0 for one class. A column counts by how well it tells them apart.
double spread_of_classes(const Target& target) {
  const Source& source = target.source;
  if (target.trust.sum() == 0) return 0;
  const RowVec within = source.shares * source.variances;
  const RowVec total = source.variances_with(source.shares).array() + epsilon;
  const RowVec between = (total - within).cwiseQuotient(total);
  const RowVec found = (target.spreads.cwiseAbs2() - within).cwiseQuotient(total);
  // A column that is wider than the source's has a new gain, and then it does not say.
  const RowVec kept = between - (found - between).cwiseAbs();
  return kept.cwiseProduct(target.trust).dot(between) / (between.squaredNorm() + epsilon);
}

// One hypothesis of the shift. Its probabilities are the softmax of its logits and its shares'
// logs.
struct HypothesisFit {
  const char* name;
  double weight;
  Vote vote;
  RowVec shares;
  double mismatch = 0;  // of the classes' means, if it takes the columns to be measured differently
};

class Mixture {
 public:
  explicit Mixture(const Target& target)
      : target_(target),
        task_(target.task),
        labelled_(target.responses.rows()),
        before_(target.source.shares * target.from_source),
        given_(scaled_.emplace_back(target, target.as_given)),
        standardised_(&given_) {
    if (!task_.options.class_shares.empty()) {
      known_ = as_row(task_.options.class_shares)(target.outputs);
    } else if (!task_.options.estimate_shares && !target.has_new_class()) {
      known_ = before_;
    }
  }

  Adaptation run();

 private:
  RowVec estimate_from(const Mat& logits) const {
    return likeliest_shares(task_, logits, target_.weights, before_);
  }
  RowVec believed_shares(const RowVec& estimate) const;
  ScaledTarget& standardised_for(const RowVec& shares);
  std::vector<HypothesisFit> measured_differently();
  double belief_in_one_class() const;
  double belief_in_random_labels() const;
  double log_likelihood(const HypothesisFit& hypothesis, double factor) const;
  Mat probabilities() const;
  void add_guessing();
  void weigh_by_labels();
  void keep_unadapted(double least);
  std::string reason(double separation, double fault, double amount) const;

  const Target& target_;
  const Task& task_;
  Index labelled_;
  RowVec before_;
  std::optional<RowVec> known_;
  std::deque<ScaledTarget> scaled_;
  ScaledTarget& given_;
  ScaledTarget* standardised_;             // for the source's shares, if that was needed
  std::vector<HypothesisFit> hypotheses_;  // the unadapted model first
  double unexplained_ = 0;                 // the unadapted model's mismatch
  double random_labels_ = 0, one_class_ = 0;
};

// The source's shares move to the estimate if it differs beyond chance, and then towards the shares
// of any labels that are a random sample.
RowVec Mixture::believed_shares(const RowVec& estimate) const {
  if (known_) return *known_;
  const RowVec change = estimate - before_;
  const double explained = std::max(1 - target_.source.error(), epsilon);
  // Half of this bounds the expected total variation of a sample's shares.
  const double chance =
      std::sqrt(real(before_.size()) / real(target_.examples.count()) / explained);
  RowVec shares = before_ + step_at(chance, change.lpNorm<1>() / 2, 2) * change;
  if (labelled_ == 0) return shares;
  const RowVec found = target_.examples.label_weights(target_.outputs);
  const double part =
      step_at(real(shares.size()) + tuning::half_weight_labels / 2 * explained * explained,
              random_labels_ * real(target_.examples.population_labelled), 1);
  return (1 - part) * shares + part * found / found.sum();
}

// The source's moments say nothing of a class that it lacks, so such a target is taken as given.
ScaledTarget& Mixture::standardised_for(const RowVec& shares) {
  if (target_.has_new_class() || target_.trust.sum() == 0) return given_;
  return scaled_.emplace_back(target_, standardised(target_, shares));
}

// The hypotheses by which the same kinds of thing were measured differently, whose weights sum
// to 1. Each counts by how near it leaves the classes' means to the source's.
std::vector<HypothesisFit> Mixture::measured_differently() {
  const double other =
      std::pow(tuning::other_prior, task_.options.shift == Shift::measurement ? 2 : 1);
  std::vector<HypothesisFit> found;
  const auto add = [&](const char* name, double prior, const ScaledTarget& scaled, Vote vote,
                       const RowVec& shares) {
    const double mismatch = scaled.mismatch(vote.logits.rowwise() + log_of(shares));
    const RowVec believed = believed_shares(estimate_from(vote.logits));
    found.push_back({name, prior / mismatch, std::move(vote), believed, mismatch});
  };
  const auto self_train = [&](const char* name, double prior, ScaledTarget& scaled, RowVec shares) {
    // With over two classes, pseudo-labels do better to heed no shares.
    if (shares.size() > 2) shares.setOnes();
    const double own = 1 / (1 + tuning::other_prior);
    add(name, prior, scaled,
        &scaled == &given_ ? self_trained({{&given_, 1}}, log_of(shares))
                           : self_trained({{&scaled, own}, {&given_, 1 - own}}, log_of(shares)),
        shares);
  };
  self_train("self-trained", other, given_, hypotheses_[1].shares);
  if (standardised_ != &given_)
    self_train("standardised, self-trained", 1, *standardised_, known_.value_or(before_));
  if (standardised_ != &given_ && !known_) {
    // Far from the source, the rows as given are no guide to the shares.
    const double given = std::min(tuning::sure_errors * found[1].mismatch / found[0].mismatch, 0.5);
    const RowVec shares = given * estimate_from(found[0].vote.logits) +
                          (1 - given) * estimate_from(found[1].vote.logits);
    ScaledTarget& scaled = standardised_for(shares);
    add("label shift, standardised", other, scaled, scaled.plain_vote(), (shares + before_) / 2);
    self_train("label shift, standardised, self-trained", other, scaled, believed_shares(shares));
  }
  double total = 0;
  for (const HypothesisFit& hypothesis : found) total += hypothesis.weight;
  for (HypothesisFit& hypothesis : found) hypothesis.weight /= total;
  return found;
}

// Rows of one class do not show where the others have gone, nor how common they are. The models of
// the rows as given then say nearly the same of them all. They also do so far from the source, but
// there the columns keep the classes' spread, or the standardised rows fit the classes much better.
double Mixture::belief_in_one_class() const {
  const Mat& own = hypotheses_[0].vote.logits;
  const Mat chances = softmax((own + hypotheses_[hypotheses_.size() > 2 ? 2 : 1].vote.logits) / 2);
  const RowVec mean = target_.weights.transpose() * chances;
  const double variance = target_.weights.dot((chances.rowwise() - mean).rowwise().squaredNorm());
  const double usual =
      std::max(1 - target_.source.error(), 0.0) * (1 - before_.squaredNorm()) + tuning::least_part;
  const double narrow = (1 - step_at(tuning::one_class_variance * usual, variance, 4)) *
                        (1 - step_at(0.5, spread_of_classes(target_), 8));
  if (hypotheses_.size() < 4) return narrow;
  return narrow * step_at(tuning::one_class_fit * unexplained_, hypotheses_[3].mismatch, 4);
}

Mat Mixture::probabilities() const {
  Mat sum = Mat::Zero(target_.examples.count(), before_.size());
  for (const HypothesisFit& hypothesis : hypotheses_)
    sum +=
        hypothesis.weight * softmax(hypothesis.vote.logits.rowwise() + log_of(hypothesis.shares));
  return sum;
}

// The last hypothesis is that the source says nothing of this target. It is likely if the others
// leave the classes far from the source's, and are unsure too. It changes no row's class.
void Mixture::add_guessing() {
  const double unsure = 1 - target_.weights.dot(probabilities().rowwise().maxCoeff());
  double mismatch = 0;
  for (const HypothesisFit& hypothesis : hypotheses_)
    mismatch += hypothesis.weight * (hypothesis.mismatch > 0 ? hypothesis.mismatch : unexplained_);
  const double weight = step_at(tuning::half_guessed, mismatch * unsure, 3);
  for (HypothesisFit& hypothesis : hypotheses_) hypothesis.weight *= 1 - weight;
  const Mat nothing = Mat::Zero(target_.examples.count(), before_.size());
  const RowVec possible =
      (known_.value_or(RowVec::Ones(before_.size())).array() > 0).cast<double>();
  hypotheses_.push_back(
      {"guessing", weight, {{}, nothing, nothing.topRows(labelled_)}, possible / possible.sum()});
}

// Users label their controls first. Labels pass for a random sample only if they have several
// classes, and the source's model scores their rows as it does the others, within chance.
double Mixture::belief_in_random_labels() const {
  const Index others = target_.weights.size() - labelled_;
  if (others == 0) return 1;
  if ((target_.examples.label_weights.array() > 0).count() < 2) return 0;
  const Mat scores = standardised_->source_scores();
  const RowVec difference =
      scores.topRows(labelled_).colwise().mean() - scores.bottomRows(others).colwise().mean();
  const double variance =
      (scores.rowwise() - scores.colwise().mean()).squaredNorm() / real(scores.rows());
  // That ratio is a χ² over its degrees of freedom, whose mean is 1.
  const double ratio =
      difference.squaredNorm() / (variance * (1 / real(labelled_) + 1 / real(others)) + epsilon);
  return 1 - step_at(1 + tuning::sure_errors * std::sqrt(2 / real(scores.cols() - 1)), ratio, 8);
}

// Labels that were chosen by their class have the likelihood p(x | y), which is
// p(y | x) / p(y) up to a constant, and a random sample's have p(y | x) itself.
double Mixture::log_likelihood(const HypothesisFit& hypothesis, double factor) const {
  const auto chances = [&](const Mat& logits) {
    return softmax((factor * logits).rowwise() + log_of(hypothesis.shares));
  };
  const RowVec shares = target_.weights.transpose() * chances(hypothesis.vote.logits);
  const Eigen::ArrayXd usual = (target_.responses * shares.transpose()).array() + epsilon;
  const Eigen::ArrayXd own =
      chances(hypothesis.vote.held_out).cwiseProduct(target_.responses).rowwise().sum();
  // One wrong label must not rule out a hypothesis.
  const Eigen::ArrayXd ratios = tuning::rare_share + (1 - tuning::rare_share) * own / usual;
  return (ratios.log() + random_labels_ * usual.log()).sum();
}

// Bayes' rule. The target may be noisier than the source, so the labels also choose how sure each
// adapted model is. Each halving of its logits halves its prior weight.
void Mixture::weigh_by_labels() {
  RowVec logs = RowVec::Constant(length(hypotheses_), -HUGE_VAL);
  for (Index h = 0; h < logs.size(); ++h) {
    HypothesisFit& hypothesis = hypotheses_[h];
    for (Index halvings = 0; halvings == 0 || h > 0; ++halvings) {
      const double factor = std::exp2(-real(halvings));
      const double found = std::log(std::max(hypothesis.weight, tuning::least_part) * factor) +
                           log_likelihood(hypothesis, factor);
      if (!(found > logs(h)) || factor < tuning::least_part) break;
      logs(h) = found;
      hypothesis.vote.factor = factor;
    }
    hypothesis.vote.logits *= hypothesis.vote.factor;
  }
  const Mat weights = softmax(logs);
  for (Index h = 0; h < logs.size(); ++h) hypotheses_[h].weight = weights(h);
}

// Drops the hypotheses that are not worth their time, and gives the unadapted model its least part.
void Mixture::keep_unadapted(double least) {
  const auto is_slight = [&](const HypothesisFit& one) { return one.weight < tuning::least_part; };
  hypotheses_.erase(std::remove_if(hypotheses_.begin() + 1, hypotheses_.end(), is_slight),
                    hypotheses_.end());
  double others = 0;
  for (Index h = 1; h < length(hypotheses_); ++h) others += hypotheses_[h].weight;
  const double own = std::max(hypotheses_[0].weight / (hypotheses_[0].weight + others), least);
  for (HypothesisFit& hypothesis : hypotheses_) hypothesis.weight *= (1 - own) / (others + epsilon);
  hypotheses_[0].weight = own;
}

std::string Mixture::reason(double separation, double fault, double amount) const {
  const std::string said =
      text("The source's classes ", separation < 0.5 ? "overlap" : "lie apart",
           ": held-out rows leave ", std::lround(100 * std::min(target_.source.error(), 1.0)),
           "% of the labels' variance unexplained. ");
  const Shift shift = task_.options.shift;
  if (shift == Shift::population)
    return said +
           "The shift was declared one of the population, so the columns are left as they are.";
  if (labelled_ > 0) return said + "The target's labels have weighed the hypotheses.";
  if (one_class_ > 0.5)
    return said +
           "The target's rows seem to be of one class, so the model stays near the source's.";
  if (shift == Shift::measurement)
    return said + "The shift was declared one of measurement, so it was removed.";
  if (std::max(separation, fault) < 0.5)
    return said +
           "A shift cannot then be told from another population, so the model stays near the "
           "source's.";
  if (amount < 0.5)
    return said +
           "The target's rows are few, or look like the source's, so its model keeps much of the "
           "say.";
  return said +
         (separation < 0.5
              ? "But the columns have moved so far that it was taken for a fault of measurement."
              : "So the target's classes were moved onto them.");
}

Adaptation Mixture::run() {
  const Shift shift = task_.options.shift;
  const double separation = 1 - step_at(tuning::overlap_error, target_.source.error(), 8);
  const double fault = step_at(tuning::foreign_move, displacement(target_), 4);
  // The belief that the columns were measured differently. Labels may yet show that they were.
  double measured = std::max({separation, fault, labelled_ > 0 ? tuning::rare_share : 0});
  if (shift != Shift::automatic) measured = shift == Shift::measurement ? 1 : 0;
  if (measured >= tuning::least_part) standardised_ = &standardised_for(known_.value_or(before_));
  if (labelled_ > 0) random_labels_ = belief_in_random_labels();

  hypotheses_.push_back({"unadapted", 1, given_.source_vote(), known_.value_or(before_)});
  const Vote plain = given_.plain_vote();
  hypotheses_.push_back(
      {"label shift", 1 - measured, plain, believed_shares(estimate_from(plain.logits))});
  if (measured >= tuning::least_part) {
    for (HypothesisFit& hypothesis : measured_differently())
      hypotheses_.emplace_back(std::move(hypothesis)).weight *= measured;
  }

  // A model deserves a say as far as the rows are like those that it learnt from.
  const double least = shift == Shift::automatic ? tuning::least_unadapted : tuning::least_part;
  const double familiar = shift == Shift::automatic ? familiar_share(target_, given_.scored()) : 0;
  unexplained_ = given_.mismatch(hypotheses_[0].vote.logits.rowwise() + log_of(before_));
  one_class_ = belief_in_one_class();
  const double trusted = (1 - std::max(tuning::most_unadapted * familiar, least)) *
                         (1 - one_class_) *
                         step_at(tuning::half_trusted_rows, real(target_.examples.count()), 4);
  for (HypothesisFit& hypothesis : hypotheses_) hypothesis.weight *= trusted;
  hypotheses_[0].weight = 1 - trusted;
  if (shift == Shift::automatic) add_guessing();
  if (labelled_ > 0) weigh_by_labels();
  keep_unadapted(labelled_ > 0 ? tuning::least_part : least);

  Adaptation adapted;

  const HypothesisFit* heaviest = hypotheses_.data();
  for (const HypothesisFit& hypothesis : hypotheses_) {
    adapted.hypotheses.push_back({hypothesis.name, hypothesis.weight});
    adapted.heads.emplace_back(hypothesis.vote.head(target_)).intercept +=
        priors_for(task_.options, before_, hypothesis.shares);
    adapted.amount += hypothesis.mismatch > 0 ? hypothesis.weight : 0;

    if (hypothesis.weight > heaviest->weight && !hypothesis.vote.weights.empty())
      heaviest = &hypothesis;
  }
  // What is reported is the estimate itself, or with labels the mean of each row's best guess.
  Mat chances = probabilities();
  chances.topRows(labelled_) = target_.responses;
  const RowVec found = target_.weights.transpose() * chances;
  adapted.shares = known_.value_or(labelled_ > 0 ? found : estimate_from(heaviest->vote.logits));
  adapted.reason = reason(separation, fault, adapted.amount);
  // Standardising takes off a shift, but it may also squeeze an unknown group into the others.
  std::vector<ScoredRows> all_scored{given_.scored()};
  if (standardised_ != &given_) all_scored.push_back(standardised_->scored());
  adapted.detector = target_detector(standardised_->first_design(), all_scored, winners_of(chances),
                                     adapted.amount);
  adapted.detector.priors = priors_for(task_.options, before_, known_.value_or(found));

  return adapted;
}

}  // namespace

Adaptation adapt_classifier(const Target& target) { return Mixture(target).run(); }

Head unadapted_classifier(const Task& task, const Source& source,
                          const std::shared_ptr<const ColumnScaling>& scaling,
                          const RowVec& shares) {
  Head head = source_head(task, source, scaling);
  head.scale(RowVec::Constant(shares.size(), source.sharpness));
  head.intercept += source.biases + priors_for(task.options, source.shares, shares);
  return head;
}

}  // namespace tcakit::prediction
