#include "predict/learner.h"

#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "linalg/rounded_block.h"
#include "linalg/symmetric_eigen.h"
#include "predict/neighbourhood.h"

namespace tcakit::prediction {
namespace {

// The ridges run down from the features' whole variance in this many steps to a factor of ten.
constexpr double steps_per_decade = 2;
// Errors within this ratio count as equal, or rounding would choose among ridges that interpolate.
constexpr double equal_errors = 1.001;
// A leverage of 1 would divide a residual of 0 by 0.
constexpr double most_leverage = 1 - 1e-8;
// In data with few distinct rows, leaving out all copies of a row would leave out the whole
// problem. So no more than this share of the weight goes, or one copy if that is more.
constexpr double most_left_out = 0.05;

}  // namespace

LabelledSums::LabelledSums(Index n_features, Index n_responses)
    : features(RowVec::Zero(n_features)),
      responses(RowVec::Zero(n_responses)),
      scatter(Mat::Zero(n_features, n_features)),
      moment(Mat::Zero(n_features, n_responses)) {}

void LabelledSums::add(const Context& context, const ConstMatRef& rows, const Mat& wanted,
                       const Vec& weights, bool rounded) {
  Mat sides(rows.rows(), wanted.cols() + 1);
  sides << weights.asDiagonal() * wanted, weights;
  const Mat sums = product(context, sides.transpose(), rows);
  moment += sums.topRows(wanted.cols()).transpose();
  features += sums.bottomRows(1);
  responses += weights.transpose() * wanted;
  if (!rounded) {
    add_symmetric_product(context, Mat(weights.asDiagonal() * rows).transpose(), rows, scatter);
    return;
  }
  const double largest = weights.maxCoeff();
  const Vec roots = (weights / largest).cwiseSqrt();
  const RoundedBlock block(rows.rows(), rows.cols());
  parallel_for(context, block.bands(), [&](Index k, int) {
    RoundedBlock::Band band = block.band(k);
    for (Index i = 0; i < band.rows(); ++i) {
      band.row(i) =
          (roots(i) * rows.row(i).segment(k * RoundedBlock::band_width, band.cols())).cast<float>();
    }
  });
  block.add_gram(context, block, largest, scatter);
}

LabelledSums& LabelledSums::operator+=(const LabelledSums& other) {
  features += other.features;
  responses += other.responses;
  scatter += other.scatter;
  moment += other.moment;
  return *this;
}

LabelledSums SumLabelled::answer(const Context& context, const Portion& portion) const {
  std::vector<Index> counted;
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    if (portion.labels[i] < 0 || has_domain[portion.domains[i]] == 0) continue;
    if (std::binary_search(skipped.begin(), skipped.end(), portion.first + i)) continue;
    counted.push_back(i);
  }
  LabelledSums sums(axes.cols(), portion.width);
  Mapping mapping = Basis(context, basis.type(), basis.gamma(), basis.landmarks()).mapping(axes);
  if (shift.size() > 0) mapping = rounded(context, mapping, shift);
  for_each_block(context, length(counted), encoding.block_rows(), [&](Index first, Index size) {
    const std::vector<Index> members(counted.begin() + first, counted.begin() + first + size);
    Vec weights = portion.weights(members);
    for (Index k = 0; k < size; ++k) weights(k) *= factors(portion.labels[members[k]]);
    const Block block(context, encoding, frame, aligned, portion, members);
    Mat features = mapping.apply(context, block.rows());
    add_to_rows(context, -centre, features);
    sums.add(context, features, portion.responses(members), weights, shift.size() > 0);
  });
  return sums;
}

Lesson::Lesson(const Job& job, const Examples& examples, const Reading& reading, Index n_landmarks,
               const std::vector<Index>& members)
    : job_(job), examples_(examples), reading_(reading), is_trial_(!members.empty()) {
  std::vector<Index> rows = members;
  if (!is_trial_) {
    rows.resize(examples.count());
    std::iota(rows.begin(), rows.end(), 0);
  }
  block_ = Block(job.context, reading.encoding, reading.frame, reading.aligned, examples, rows);
  const Neighbourhood neighbourhood(job.context, block_, job.tuning);
  landmarks_ = neighbourhood.landmarks(job.context, n_landmarks, job.options.seed, &recipes_);
  originals_ = neighbourhood.originals();
  responses_ = examples.Portion::responses(rows);

  const Index count = length(rows);
  const Vec own = examples.weights(rows), stands_for = examples.stands_for(rows);
  RowVec totals = RowVec::Zero(examples.label_weights.size()), counts = totals;
  for (Index k = 0; k < count; ++k) {
    totals(examples.labels[rows[k]]) += stands_for(k);
    counts(examples.labels[rows[k]]) += 1;
  }
  const double classes = real((counts.array() > 0).count());
  factors_ = (counts.array() > 0).select(totals.cwiseInverse() / classes, 0);
  weights_ = is_trial_ ? stands_for : own;
  judging_ = stands_for;
  copies_weight_ = left_out_ = Vec::Zero(count);
  // If every row has several copies, the fewest count as one, so a common factor changes nothing.
  const double fewest_copies = std::max(own.minCoeff(), 1.0);
  for (Index k = 0; k < count; ++k) {
    const Index label = examples.labels[rows[k]], original = originals_[k];
    weights_(k) *= factors_(label);
    // The only row of a class cannot be predicted without itself, so it says nothing of the fit.
    judging_(k) *= factors_(label) * (counts(label) - 1 + 1e-6) / (counts(label) + 2);
    copies_weight_(original) += weights_(k);
    const double one_copy = weights_(k) / std::max(own(k) / fewest_copies, 1.0);
    left_out_(original) = std::max({left_out_(original), one_copy, most_left_out});
  }
  left_out_ = left_out_.cwiseMin(copies_weight_);
  judging_ /= judging_.sum();
  const RowVec mean = judging_.transpose() * responses_;
  variance_ = judging_.dot((responses_.rowwise() - mean).rowwise().squaredNorm()) + epsilon;
}

LabelledSums Lesson::sums_on(const View& view, const Mat& features) const {
  job_.context.enter("sums");
  LabelledSums sums(view.width(), responses_.cols());
  // The sample's features are at hand, so the population leaves it out.
  if (!is_trial_ && examples_.labelled() < examples_.population_labelled) {
    const bool is_large = real(examples_.population_labelled) >= job_.tuning.least_rounded_rows &&
                          is_distance_kernel(view.basis->type());
    const RowVec shift = is_large ? rounded_within(job_.context, view.basis->mapping(view.axes),
                                                   block_.rows(), job_.tuning.rounding_share)
                                        .shift
                                  : RowVec();
    sums = examples_.population.ask(SumLabelled{{},
                                                reading_.encoding,
                                                reading_.frame,
                                                reading_.aligned,
                                                *view.basis,
                                                view.axes,
                                                view.centre,
                                                examples_.has_domain,
                                                factors_,
                                                examples_.labelled_numbers,
                                                shift});
  }
  sums.add(job_.context, features, responses_, weights_);
  mirror(sums.scatter);
  return sums;
}

// Leaving out a row's copies adds h / (1 − h) times their mean residual to its own. Their leverage
// is h = w (1 + fᵀA⁻¹f), where the 1 is the intercept's part, and `distances` has the fᵀA⁻¹f.
Mat Lesson::held_out(Mat residuals, const Vec& distances) const {
  Mat means = Mat::Zero(residuals.rows(), residuals.cols());
  for (Index i = 0; i < residuals.rows(); ++i) {
    means.row(originals_[i]) += weights_(i) / copies_weight_(originals_[i]) * residuals.row(i);
  }
  for (Index i = 0; i < residuals.rows(); ++i) {
    const double leverage = std::min(left_out_(originals_[i]) * (1 + distances(i)), most_leverage);
    residuals.row(i) += leverage / (1 - leverage) * means.row(originals_[i]);
  }
  return residuals;
}

Lesson::Result Lesson::learn(const ViewKernel& kernel) const {
  const Context& context = job_.context;
  const Tuning& tuning = job_.tuning;
  Result result{{View(context, block_, landmarks_, kernel), {}, {}}, {}, {}, 0};
  Learner& learner = result.learner;
  View& view = learner.view;
  Mat features = view.features(context, block_);
  LabelledSums sums = sums_on(view, features);

  context.enter("solve");
  sums.scatter.noalias() -= sums.features.transpose() * sums.features;
  sums.moment.noalias() -= sums.features.transpose() * sums.responses;
  const EigenPairs pairs = largest_eigenpairs(context, sums.scatter, view.width());
  learner.variances = pairs.values.cwiseMax(0);
  learner.moment = product(context, pairs.vectors.transpose(), sums.moment);
  view.axes = product(context, view.axes, pairs.vectors);
  view.centre = (view.centre + sums.features) * pairs.vectors;
  features.rowwise() -= sums.features;
  features = product(context, features, pairs.vectors);
  result.mean_response = sums.responses;

  const bool classifies = examples_.classifies;
  const double least = classifies ? tuning.least_class_ridge : tuning.least_value_ridge;
  const Index steps = std::lround(-steps_per_decade * std::log10(least)) + 1;
  const auto ridge_at = [](Index step) { return std::pow(10, -real(step) / steps_per_decade); };
  Mat inverses(view.width(), steps);
  for (Index s = 0; s < steps; ++s) {
    inverses.col(s) = (learner.variances.array() + ridge_at(s)).inverse();
  }
  const Mat distances = product(context, Mat(features.cwiseAbs2()), inverses);
  const auto use = [&](Index step) {
    learner.ridge = ridge_at(step);
    const Mat scores = product(context, features, learner.weights());
    result.residuals =
        held_out((responses_ - scores).rowwise() - sums.responses, distances.col(step));
    return result.error = judging_.dot(result.residuals.rowwise().squaredNorm()) / variance_;
  };
  Vec errors(steps);
  for (Index s = 0; s < steps; ++s) errors(s) = use(s);
  const double best = errors.minCoeff();
  const double tolerance = classifies
                               ? tuning.class_tolerance
                               : std::min(tuning.value_tolerance, tuning.relative_tolerance * best);
  Index chosen = 0;
  while (errors(chosen) > equal_errors * best + tolerance) ++chosen;
  use(chosen);
  return result;
}

}  // namespace tcakit::prediction
