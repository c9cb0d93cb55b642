#include "predict/source.h"

#include <map>
#include <utility>

#include "base/input.h"
#include "linalg/simplex.h"
#include "predict/learner.h"
#include "predict/novelty.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// A reading of the columns is tried on at most so many examples and landmarks.
constexpr Index trial_rows = 1000, trial_landmarks = 300;
// The moments of a class with fewer examples would give its rows away, so it gets those of all.
constexpr double fewest_in_moments = 3;

// The recipe: the kernel of each learner. A regressor's first learner must be the linear one.
std::vector<ViewKernel> kernels_for(bool classifies, const Encoding& encoding, Index landmarks,
                                    const Tuning& tuning) {
  const Index smooth = smooth_features(landmarks);
  if (!classifies) {
    return {{KernelType::linear, 1, landmarks},
            {KernelType::rbf, tuning.value_rbf, smooth},
            {KernelType::exponential, tuning.value_exponential, landmarks}};
  }
  if (encoding.mostly_zero) return {{KernelType::rbf, tuning.class_rbf, smooth}};
  // The second adds up the columns' differences, so that no single one decides a distance.
  return {{KernelType::rbf, tuning.class_rbf, smooth},
          {KernelType::laplacian, tuning.class_laplacian, smooth}};
}

double trial_error(const Job& job, const Examples& examples, const Reading& reading) {
  const Index landmarks = std::min(trial_landmarks, job.options.n_landmarks);
  const Lesson lesson(job, examples, reading, landmarks,
                      spread_sample(examples.count(), trial_rows, job.options.seed));
  const std::vector<ViewKernel> kernels =
      kernels_for(examples.classifies, reading.encoding, landmarks, job.tuning);
  const double first = lesson.learn(kernels[0]).error;
  return examples.classifies ? first : std::min(first, lesson.learn(kernels[1]).error);
}

// Each step away from the caller's scales must predict held-out labels clearly better.
Reading best_reading(const Job& job, const Cells& cells, const Survey& survey, bool& scaled) {
  const Examples& examples = cells.examples();
  const std::optional<bool> told = job.options.scale_columns;
  Reading best = told == true ? survey.common : survey.as_given;
  scaled = told == true;
  std::optional<double> least;
  const auto takes = [&](Reading other) {
    if (!least) least = trial_error(job, examples, best);
    const double error = trial_error(job, examples, other);
    const double gain =
        std::max(job.tuning.clear_gain, job.tuning.chance_gain / std::sqrt(examples.count()));
    if (error >= *least - gain * std::clamp(1 - error, 0.0, *least) - 1e-9) return false;
    best = std::move(other);
    least = error;
    return true;
  };
  if (!told && survey.units_differ && takes(survey.common)) scaled = true;
  if (told != false && survey.has_heavy_tails && takes(survey.tamed)) scaled = true;
  if (examples.classifies && !best.encoding.mostly_zero) {
    Reading moved = best;
    moved.aligned = aligned_frames(job.context, cells, best, survey.continuous, job.tuning);
    if (!moved.aligned.empty()) takes(std::move(moved));
  }
  return best;
}

void add_moments(const Context& context, const Cells& cells, Source& source) {
  const Examples& examples = cells.examples();
  std::map<std::pair<Index, Index>, Index> numbers;  // of each class in each domain
  std::vector<Index> groups;
  for (Index i = 0; i < examples.count(); ++i) {
    const auto key = std::pair<Index, Index>(examples.labels[i], examples.domains[i]);
    groups.push_back(numbers.try_emplace(key, length(numbers)).first->second);
  }
  const auto moments =
      cells.moments(context, source.encoding, *source.frame, source.movable, groups);
  const Index classes = source.classifies ? length(source.outputs) : 1;
  source.means = source.variances = Mat(classes, length(moments));
  source.at_median = source.second_values = RowVec(length(moments));
  for (Index k = 0; k < length(moments); ++k) {
    // The squares of these sums are those within each domain.
    std::vector<Moments> of_class(examples.label_weights.size());
    Moments whole;
    for (const auto& [key, group] : numbers) {
      const Moments& one = moments[k][group];
      Moments& sums = of_class[key.first];
      const Index j = source.movable[k];
      const Frame& own = source.aligned.empty() ? *source.frame : source.aligned[key.second];
      const double move = (own.centres(j) - source.frame->centres(j)) * own.factors(j);
      sums = {sums.count + one.count, sums.weight + one.weight,
              sums.sum + one.sum - one.weight * move, sums.squares + one.weight * one.variance()};
      whole = {0, whole.weight + one.weight, whole.sum + one.sum, whole.squares + one.squares,
               whole.at_median + one.at_median};
    }
    source.at_median(k) = whole.at_median / whole.weight;
    const double other = whole.sum / (whole.weight - whole.at_median);
    source.second_values(k) = whole.squares <= (1 + 1e-9) * other * whole.sum ? other : 0;
    for (Index c = 0; c < classes; ++c) {
      const Moments& sums = of_class[source.classifies ? source.outputs[c] : 0];
      const bool is_own = sums.count >= fewest_in_moments;
      source.means(c, k) = is_own ? sums.mean() : whole.mean();
      source.variances(c, k) = is_own ? sums.squares / sums.weight : whole.variance();
    }
  }
}

// Held-out rows cannot show which learner travels better. So a classifier's count alike. A
// regressor is linear if that is as good as any blend. If not, on a table, its smooth learners are
// charged for the errors that they will make beyond its rows.
Vec blend_for(const Job& job, const Source& source, const std::vector<Mat>& residuals,
              const Vec& weights) {
  const Index count = length(source.learners);
  if (source.classifies) return Vec::Constant(count, 1 / real(count));
  Mat errors = source.errors;
  Vec parts = nearest_mixture(job.context, errors);
  Mat blended = parts(0) * residuals[0];
  for (Index v = 1; v < count; ++v) blended += parts(v) * residuals[v];
  const Vec gains = residuals[0].rowwise().squaredNorm() - blended.rowwise().squaredNorm();
  const double gain = weights.dot(gains);
  const double standard_error = (weights.array() * (gains.array() - gain)).matrix().norm();
  if (gain <= job.tuning.sure_gain * standard_error) return Vec::Unit(count, 0);
  if (real(source.encoding.count()) >= source.count) return parts;
  errors.diagonal().head(count - 1) *= 1 + job.tuning.extrapolation_error;
  return nearest_mixture(job.context, errors);
}

}  // namespace

double Source::error() const {
  Vec parts(length(learners));
  for (Index v = 0; v < parts.size(); ++v) parts(v) = learners[v].part;
  return std::max(parts.dot(errors * parts), 0.0);
}

Source learn_source(const Job& job, const Cells& cells, const Survey& survey, bool& scaled) {
  const Examples& examples = cells.examples();
  const Reading reading = best_reading(job, cells, survey, scaled);
  Source source;
  source.classifies = examples.classifies;
  for (Index c = 0; c < examples.width; ++c) {
    if (!source.classifies || examples.label_weights(c) > 0) source.outputs.push_back(c);
  }
  source.encoding = reading.encoding;
  source.frame = std::make_shared<const Frame>(reading.frame);
  source.count = real(examples.population_labelled);
  source.weight = examples.label_weights.sum();
  source.movable = survey.movable;
  source.aligned = reading.aligned;
  add_moments(job.context, cells, source);

  const Index landmarks = job.options.n_landmarks;
  const Lesson lesson(job, examples, reading, landmarks);
  std::vector<Mat> residuals;
  for (const ViewKernel& kernel :
       kernels_for(source.classifies, source.encoding, landmarks, job.tuning)) {
    Lesson::Result result = lesson.learn(kernel);
    result.learner.moment = result.learner.moment(all, source.outputs).eval();
    source.learners.push_back(std::move(result.learner));
    source.mean_response = result.mean_response(source.outputs);
    residuals.emplace_back(result.residuals(all, source.outputs));
  }
  const Vec& weights = lesson.judging_weights();
  source.errors = residual_products(residuals, weights) / lesson.variance();
  source.variance = lesson.variance() / real(length(source.outputs));

  const Index count = length(residuals);
  const Vec parts = blend_for(job, source, residuals, weights);
  const Mat responses = lesson.responses()(all, source.outputs);
  Mat held_out = responses;
  for (Index v = 0; v < count; ++v) {
    source.learners[v].part = parts(v);
    held_out -= parts(v) * residuals[v];
  }
  learn_strangeness(job, lesson, held_out, examples.stands_for, source);
  if (!source.classifies) return source;
  source.shares = examples.label_weights(source.outputs) / source.weight;
  calibrate(job.context, held_out, responses, weights, source);
  return source;
}

Mat residual_products(const std::vector<Mat>& residuals, const Vec& weights) {
  Mat products(length(residuals), length(residuals));
  for (Index a = 0; a < products.rows(); ++a) {
    for (Index b = 0; b < products.rows(); ++b) {
      products(a, b) = weights.dot(residuals[a].cwiseProduct(residuals[b]).rowwise().sum());
    }
  }
  return products;
}

}  // namespace tcakit::prediction
