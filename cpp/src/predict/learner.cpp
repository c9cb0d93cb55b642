#include "predict/learner.h"

#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "linalg/multiply.h"
#include "linalg/rounded_block.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// Errors within this ratio count as equal, or rounding would choose among ridges that interpolate.
constexpr double equal_errors = 1.0001;
// A leverage of 1 would divide a residual of 0 by 0.
constexpr double most_leverage = 1 - 1e-8;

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
  for_each_block(
      context, length(counted), reading.encoding.block_rows(), [&](Index first, Index size) {
        const std::vector<Index> members(counted.begin() + first, counted.begin() + first + size);
        Vec weights = portion.weights(members);
        for (Index k = 0; k < size; ++k) weights(k) *= factors(portion.labels[members[k]]);
        const OwnedRows block =
            encode(context, reading.encoding, reading.frame, reading.aligned, portion, members);
        Mat features = mapping.apply(context, block.rows());
        add_to_rows(context, -centre, features);
        sums.add(context, features, portion.responses(members), weights, shift.size() > 0);
      });
  return sums;
}

LabelledSums sums_beyond(const Job& job, const Examples& examples, const Reading& reading,
                         const View& view, const RowVec& factors, const OwnedRows& sample) {
  job.context.enter("sums");
  if (examples.labelled() == examples.population_labelled) return {view.width(), examples.width};
  RowVec shift;
  if (real(examples.population_labelled) >= tuning::least_rounded_rows &&
      is_distance_kernel(view.basis->type())) {
    shift = rounded_within(job.context, view.basis->mapping(view.axes), sample.rows(),
                           tuning::rounding_share)
                .shift;
  }
  return examples.population.ask(SumLabelled{{},
                                             reading,
                                             *view.basis,
                                             view.axes,
                                             view.centre,
                                             examples.has_domain,
                                             factors,
                                             examples.labelled_numbers,
                                             shift});
}

Lesson::Lesson(const Job& job, const Examples& examples, const Reading& reading, Index n_landmarks,
               const std::vector<Index>& rows, bool is_trial)
    : job_(job),
      examples_(examples),
      reading_(reading),
      is_trial_(is_trial),
      block_(encode(job.context, reading.encoding, reading.frame, reading.aligned, examples, rows)),
      landmarks_(job, block_, n_landmarks),
      responses_(examples.Portion::responses(rows)) {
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
    const Index label = examples.labels[rows[k]], original = landmarks_.originals[k];
    weights_(k) *= factors_(label);
    // The sums of a class of a row or two would give them away, so such rows get noise.
    if (examples.classifies && counts(label) < tuning::fewest_rows && landmarks_.noise.size() > 0)
      as_eigen(block_.dense()).row(k) += landmarks_.noise;
    // The only row of a class cannot be predicted without itself, so it says nothing of the fit.
    judging_(k) *= factors_(label) * (counts(label) - 1 + 1e-6) / (counts(label) + 2);
    copies_weight_(original) += weights_(k);
    const double one_copy = weights_(k) / std::max(own(k) / fewest_copies, 1.0);
    // With few distinct rows, leaving out all of a row's copies would leave out the whole problem.
    left_out_(original) = std::max({left_out_(original), one_copy, tuning::rare_share});
  }
  left_out_ = left_out_.cwiseMin(copies_weight_);
  judging_ /= judging_.sum();
  const RowVec mean = judging_.transpose() * responses_;
  variance_ = judging_.dot((responses_.rowwise() - mean).rowwise().squaredNorm()) + epsilon;
}

OwnedRows Lesson::unclipped_block() const {
  std::vector<Frame> aligned = reading_.aligned;
  for (Frame& frame : aligned) frame = frame.unclipped();
  return encode(job_.context, reading_.encoding, reading_.frame.unclipped(), aligned, examples_,
                positions(examples_.count()));
}

// Leaving out a row's copies adds h / (1 − h) times their mean residual to its own. Their leverage
// is h = w (1 + fᵀA⁻¹f), where the 1 is the intercept's part, and `distances` has the fᵀA⁻¹f.
Mat Lesson::held_out(Mat residuals, const Mat& distances) const {
  const std::vector<Index>& originals = landmarks_.originals;
  Mat means = Mat::Zero(residuals.rows(), residuals.cols());
  for (Index i = 0; i < residuals.rows(); ++i) {
    means.row(originals[i]) += weights_(i) / copies_weight_(originals[i]) * residuals.row(i);
  }
  for (Index i = 0; i < residuals.rows(); ++i) {
    const auto leverage =
        (left_out_(originals[i]) * (1 + distances.row(i).array())).min(most_leverage);
    residuals.row(i).array() += leverage / (1 - leverage) * means.row(originals[i]).array();
  }
  return residuals;
}

Lesson::Result Lesson::learn(const ViewKernel& kernel) const {
  const Context& context = job_.context;
  Result result{{View(context, block_, landmarks_.points, kernel), {}, {}, {}, {}}, {}, {}, 0};
  Learner& learner = result.learner;
  View& view = learner.view;
  Mat features = view.features(context, block_);
  LabelledSums sums = is_trial_ ? LabelledSums(view.width(), responses_.cols())
                                : sums_beyond(job_, examples_, reading_, view, factors_, block_);
  sums.add(context, features, responses_, weights_);
  mirror(sums.scatter);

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
  const double least = classifies ? std::sqrt(tuning::least_ridge) : tuning::least_ridge;
  // The ridges run down from the features' whole variance, in two steps to a factor of ten.
  const Index steps = std::lround(-2 * std::log10(least)) + 1;
  const auto ridge_at = [](Index step) { return std::pow(10, -real(step) / 2); };
  Mat inverses(view.width(), steps);
  for (Index s = 0; s < steps; ++s) {
    inverses.col(s) = (learner.variances.array() + ridge_at(s)).inverse();
  }
  const Mat distances = product(context, Mat(features.cwiseAbs2()), inverses);
  // Gives each output's error with the ridge of its step.
  const auto use = [&](const std::vector<Index>& own) {
    learner.ridges = RowVec::NullaryExpr(length(own), [&](Index k) { return ridge_at(own[k]); });
    const Mat scores = product(context, features, learner.weights());
    result.residuals =
        held_out((responses_ - scores).rowwise() - sums.responses, distances(all, own));
    const RowVec errors =
        judging_.transpose() * result.residuals.cwiseAbs2() * real(length(own)) / variance_;
    result.error = errors.mean();
    return classifies ? RowVec::Constant(errors.size(), result.error) : errors;
  };
  std::vector<Index> chosen(responses_.cols());
  Mat errors(steps, length(chosen));
  for (Index s = 0; s < steps; ++s) errors.row(s) = use(std::vector<Index>(chosen.size(), s));
  for (Index k = 0; k < length(chosen); ++k) {
    const double best = errors.col(k).minCoeff();
    // Real values need more digits, the better they are known. A line extrapolates, and needs all.
    double tolerance = tuning::ridge_tolerance * (classifies ? 1 : std::sqrt(best));
    if (kernel.type == KernelType::linear) tolerance = 0;
    while (errors(chosen[k], k) > equal_errors * best + tolerance) ++chosen[k];
  }
  use(chosen);
  return result;
}

}  // namespace tcakit::prediction
