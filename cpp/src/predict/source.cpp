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

// The recipe: the kernel of each learner. A regressor's first learner must be the linear one, and
// the last learner of each has the landmarks.
std::vector<ViewKernel> kernels_for(bool classifies, const Encoding& encoding, Index landmarks) {
  const Index smooth = smooth_features(landmarks);
  if (!classifies) {
    return {{KernelType::linear, landmarks},
            {KernelType::rbf, smooth},
            {KernelType::exponential, landmarks}};
  }
  if (encoding.mostly_zero) return {{KernelType::rbf, smooth}};
  // The second adds up the columns' differences, so that no single one decides a distance.
  return {{KernelType::rbf, smooth}, {KernelType::laplacian, smooth}};
}

double trial_error(const Job& job, const Examples& examples, const Reading& reading) {
  const Index landmarks = std::min(trial_landmarks, job.options.n_landmarks);
  const Lesson lesson(
      job, examples, reading, landmarks,
      spread_sample(examples.count(), sampled_per_landmark * trial_landmarks, job.options.seed),
      true);
  const std::vector<ViewKernel> kernels =
      kernels_for(examples.classifies, reading.encoding, landmarks);
  const double first = lesson.learn(kernels[0]).error;
  return examples.classifies ? first : std::min(first, lesson.learn(kernels[1]).error);
}

// The caller's scales may be meant. So each step away from them must cut the held-out error by more
// than chance could: by a part 1 / √n of itself, or of what is explained if that is less.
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
        1 / std::sqrt(std::min(examples.count(), sampled_per_landmark * trial_landmarks));
    if (error >= *least - gain * std::clamp(1 - error, 0.0, *least) - 1e-9) return false;
    best = std::move(other);
    least = error;
    return true;
  };
  if (!told && survey.units_differ && takes(survey.common)) scaled = true;
  if (told != false && survey.has_heavy_tails && takes(survey.tamed)) scaled = true;
  if (examples.classifies && !best.encoding.mostly_zero) {
    Reading moved = best;
    moved.aligned = aligned_frames(job.context, cells, best, survey.continuous);
    if (!moved.aligned.empty()) takes(std::move(moved));
  }
  return best;
}

void add_moments(const Job& job, const Cells& cells, Source& source) {
  const Examples& examples = cells.examples();
  std::map<std::pair<Index, Index>, Index> numbers;  // of each class in each domain
  std::vector<Index> groups;
  for (Index i = 0; i < examples.count(); ++i) {
    const auto key = std::pair<Index, Index>(examples.labels[i], examples.domains[i]);
    groups.push_back(numbers.try_emplace(key, length(numbers)).first->second);
  }
  const auto moments =
      cells.moments(job.context, source.encoding, *source.frame, source.movable, groups);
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
      // The moments of a row or two would give them away.
      const bool is_shared = sums.count >= tuning::fewest_rows;
      source.means(c, k) = is_shared ? sums.mean() : 0;
      source.variances(c, k) = is_shared ? sums.squares / sums.weight : 0;
    }
  }
}

// Held-out rows cannot show which learner travels better. So a classifier's count alike. A
// regressor is linear if that is as good as any blend. If not, on a table, its smooth learners are
// charged for the errors that they will make beyond its rows.
Vec blend_for(const Job& job, const Source& source, Mat errors, const std::vector<Mat>& residuals,
              const Vec& weights) {
  const Index count = length(source.learners);
  if (source.classifies) return Vec::Constant(count, 1 / real(count));
  Vec parts = nearest_mixture(job.context, errors);
  Mat blended = parts(0) * residuals[0];
  for (Index v = 1; v < count; ++v) blended += parts(v) * residuals[v];
  const Vec gains = residuals[0].rowwise().squaredNorm() - blended.rowwise().squaredNorm();
  const double gain = weights.dot(gains);
  const double standard_error = (weights.array() * (gains.array() - gain)).matrix().norm();
  if (gain <= tuning::sure_errors * standard_error) return Vec::Unit(count, 0);
  if (real(source.encoding.count()) >= source.count) return parts;
  errors.diagonal().head(count - 1) *= 1 + tuning::extrapolation_error;
  return nearest_mixture(job.context, errors);
}

}  // namespace

double Source::error(Index output) const {
  Vec parts(length(learners));
  for (Index v = 0; v < parts.size(); ++v) parts(v) = learners[v].parts(output);
  return std::max(parts.dot(errors_of(output) * parts), 0.0);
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
  add_moments(job, cells, source);

  const Index landmarks = job.options.n_landmarks;
  const Lesson lesson(job, examples, reading, landmarks, positions(examples.count()), false);
  std::vector<Mat> residuals;
  for (const ViewKernel& kernel : kernels_for(source.classifies, source.encoding, landmarks)) {
    Lesson::Result result = lesson.learn(kernel);
    result.learner.moment = result.learner.moment(all, source.outputs).eval();
    result.learner.ridges = result.learner.parts = result.learner.ridges(source.outputs).eval();
    source.learners.push_back(std::move(result.learner));
    source.mean_response = result.mean_response(source.outputs);
    residuals.emplace_back(result.residuals(all, source.outputs));
  }
  const Vec& weights = lesson.judging_weights();
  const Index count = length(residuals), outputs = length(source.outputs);
  source.variance = lesson.variance() / real(outputs);
  source.errors = Mat(outputs * count, count);
  const Mat responses = lesson.responses()(all, source.outputs);
  Mat held_out = responses;
  // A classifier's outputs are judged together.
  const Index step = source.classifies ? outputs : 1;
  for (Index k = 0; k < outputs; k += step) {
    std::vector<Mat> own;
    own.reserve(count);
    for (const Mat& of_learner : residuals) own.emplace_back(of_learner.middleCols(k, step));
    const Mat errors = residual_products(own, weights) / (real(step) * source.variance);
    source.errors.middleRows(k * count, step * count) = errors.replicate(step, 1);
    const Vec parts = blend_for(job, source, errors, own, weights);
    for (Index v = 0; v < count; ++v) {
      source.learners[v].parts.segment(k, step).setConstant(parts(v));
      held_out.middleCols(k, step) -= parts(v) * own[v];
    }
  }
  if (!scaled && !reading.encoding.mostly_zero)
    source.units = survey.common.frame.factors.cwiseQuotient(reading.frame.factors);
  source.constants = constants_of(job, cells, source.encoding);
  learn_strangeness(job, lesson, held_out, examples.stands_for, source);
  if (!source.classifies) return source;
  source.shares = examples.label_weights(source.outputs) / source.weight;
  calibrate(job, held_out, responses, weights, source);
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
