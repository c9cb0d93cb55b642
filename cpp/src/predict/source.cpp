#include "predict/source.h"

#include "base/parallel.h"
#include "kernel/gamma.h"
#include "kernel/tile.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "predict/target.h"

namespace tcakit::prediction {
namespace {

// A component with less than this share of the first one's variance is mostly rounding error.
// Spectra need fainter ones, which a linear kernel's values hold.
constexpr double faintest_component = 1e-10, faintest_linear_component = 1e-15;

// The recipe: the kernel of each learner. A regressor's first learner must be the linear one, and
// the last learner of each has the landmarks.
std::vector<PcaKernel> kernels_for(bool classifies, const Encoding& encoding, Index landmarks) {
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

double trial_error(const Task& task, const Examples& examples, const Preprocessing& preprocessing) {
  const Index landmarks = std::min(trial_landmarks, task.options.n_landmarks);
  const RidgeTrainer trainer(
      task, examples, preprocessing, landmarks,
      spread_sample(examples.count(), sampled_per_landmark * trial_landmarks, task.options.seed),
      true);
  const std::vector<PcaKernel> kernels =
      kernels_for(examples.classifies, preprocessing.encoding, landmarks);
  const double first = trainer.learn(kernels[0]).error;
  return examples.classifies ? first : std::min(first, trainer.learn(kernels[1]).error);
}

// The caller's scales may be meant. So each step away from them must cut the leave-one-out error by
// more than chance could: by a part 1 / √n of itself, or of what is explained if that is less.
Preprocessing best_preprocessing(const Task& task, const SampleColumns& cells,
                                 const ColumnAnalysis& analysis, bool& scaled) {
  const Examples& examples = cells.examples();
  const std::optional<bool> told = task.options.scale_columns;
  Preprocessing best = told == true ? analysis.common : analysis.as_given;
  scaled = told == true;
  std::optional<double> least;
  const auto takes = [&](Preprocessing other) {
    if (!least) least = trial_error(task, examples, best);
    const double error = trial_error(task, examples, other);
    const double gain =
        1 / std::sqrt(std::min(examples.count(), sampled_per_landmark * trial_landmarks));
    if (error >= *least - gain * std::clamp(1 - error, 0.0, *least) - 1e-9) return false;
    best = std::move(other);
    least = error;
    return true;
  };
  if (!told && analysis.units_differ && takes(analysis.common)) scaled = true;
  if (told != false && analysis.has_heavy_tails && takes(analysis.compressed)) scaled = true;
  if (examples.classifies && !best.encoding.mostly_zero) {
    Preprocessing moved = best;
    moved.aligned = aligned_scalings(task.context, cells, best, analysis.continuous);
    if (!moved.aligned.empty()) takes(std::move(moved));
  }
  return best;
}

void add_moments(const Task& task, const SampleColumns& cells, Source& source) {
  const Examples& examples = cells.examples();
  std::map<std::pair<Index, Index>, Index> numbers;  // of each class in each domain
  std::vector<Index> groups;
  for (Index i = 0; i < examples.count(); ++i) {
    const auto key = std::pair<Index, Index>(examples.labels[i], examples.domains[i]);
    groups.push_back(numbers.try_emplace(key, length(numbers)).first->second);
  }
  const auto moments =
      cells.moments(task.context, source.encoding, *source.scaling, source.movable, groups);
  const Index classes = source.classifies ? length(source.outputs) : 1;
  source.means = source.variances = Mat(classes, length(moments));
  source.at_median = source.second_values = RowVec(length(moments));
  for (Index k = 0; k < length(moments); ++k) {
    // The squares of these sums are those within each domain.
    std::vector<ColumnMoments> of_class(examples.label_weights.size());
    ColumnMoments whole;
    for (const auto& [key, group] : numbers) {
      const ColumnMoments& one = moments[k][group];
      ColumnMoments& sums = of_class[key.first];
      const Index j = source.movable[k];
      const ColumnScaling& own =
          source.aligned.empty() ? *source.scaling : source.aligned[key.second];
      const double move = (own.centres(j) - source.scaling->centres(j)) * own.factors(j);
      sums = {sums.count + one.count, sums.weight + one.weight,
              sums.sum + one.sum - one.weight * move, sums.squares + one.weight * one.variance()};
      whole = {0, whole.weight + one.weight, whole.sum + one.sum, whole.squares + one.squares,
               whole.at_median + one.at_median};
    }
    source.at_median(k) = whole.at_median / whole.weight;
    const double other = whole.sum / (whole.weight - whole.at_median);
    source.second_values(k) = whole.squares <= (1 + 1e-9) * other * whole.sum ? other : 0;
    for (Index c = 0; c < classes; ++c) {
      const ColumnMoments& sums = of_class[source.classifies ? source.outputs[c] : 0];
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
Vec blend_for(const Task& task, const Source& source, Mat errors, const std::vector<Mat>& residuals,
              const Vec& weights) {
  const Index count = length(source.learners);
  if (source.classifies) return Vec::Constant(count, 1 / real(count));
  Vec parts = nearest_mixture(task.context, errors);
  Mat blended = parts(0) * residuals[0];
  for (Index v = 1; v < count; ++v) blended += parts(v) * residuals[v];
  const Vec gains = residuals[0].rowwise().squaredNorm() - blended.rowwise().squaredNorm();
  const double gain = weights.dot(gains);
  const double standard_error = (weights.array() * (gains.array() - gain)).matrix().norm();
  if (gain <= tuning::sure_errors * standard_error) return Vec::Unit(count, 0);
  if (real(source.encoding.count()) >= source.count) return parts;
  errors.diagonal().head(count - 1) *= 1 + tuning::extrapolation_error;
  return nearest_mixture(task.context, errors);
}

}  // namespace

KernelBasis::KernelBasis(const Context& context, KernelType type, double gamma, OwnedRows landmarks)
    : type_(type), gamma_(gamma), landmarks_(std::move(landmarks)) {
  if (!has_landmarks()) return;
  const Rows rows = landmarks_.rows();
  packed_ = std::make_shared<const PackedRows<double>>(context, rows, packing_for(rows, type));
}

Mat KernelBasis::values(const Context& context, const OwnedRows& block) const {
  if (!packed_) return block.rows().to_dense(context);
  Mat kernel(block.rows().count(), packed_->count());
  kernel_block(context, {type_, gamma_}, block.rows(), *packed_, output_of(kernel));
  return kernel;
}

Mapping KernelBasis::mapping(const ConstMatRef& weights) const {
  if (!packed_) return {{type_, {}}, weights.rows(), {}, to_matrix(weights)};
  return {{type_, gamma_}, packed_->cols(), packed_, to_matrix(weights)};
}

KernelPca::KernelPca(const Context& context, const OwnedRows& sample, const OwnedRows& landmarks,
                     const PcaKernel& kernel) {
  context.enter("features");
  const Rows rows = sample.rows();
  if (kernel.type == KernelType::linear && rows.cols() <= landmarks.rows().count()) {
    const Mat own = rows.to_dense(context);
    const double spread = (own.rowwise() - own.colwise().mean()).norm() / std::sqrt(own.rows());
    basis = std::make_shared<const KernelBasis>();
    axes = Mat::Identity(rows.cols(), rows.cols()) / spread;
    centre = own.colwise().mean() / spread;
    return;
  }
  const double gamma = with_gamma(context, rows, {kernel.type, {}}).gamma.value_or(1);
  basis = std::make_shared<const KernelBasis>(context, kernel.type, gamma, landmarks);
  Mat square = basis->values(context, landmarks);
  const RowVec means = column_sums(context, square) / real(square.rows());
  const bool is_linear = kernel.type == KernelType::linear;
  axes = !is_linear && kernel.most_features < square.rows()
             ? leading_axes(context, square, kernel.most_features, faintest_component)
             : kernel_pca_axes(context, square, kernel.most_features,
                               is_linear ? faintest_linear_component : faintest_component);
  require(axes.cols() > 0, "all ", square.rows(), " landmarks are equal; raise n_landmarks");
  axes /= std::sqrt(square.trace() / real(square.rows()));
  centre = means * axes;
}

Mat KernelPca::features(const Context& context, const OwnedRows& block) const {
  Mapping mapping = basis->mapping(axes);
  mapping.offset = -centre;
  return mapping.apply(context, block.rows());
}

double Source::error(Index output) const {
  Vec parts(length(learners));
  for (Index v = 0; v < parts.size(); ++v) parts(v) = learners[v].parts(output);
  return std::max(parts.dot(errors_of(output) * parts), 0.0);
}

Source learn_source(const Task& task, const SampleColumns& cells, const ColumnAnalysis& analysis,
                    bool& scaled) {
  const Examples& examples = cells.examples();
  const Preprocessing preprocessing = best_preprocessing(task, cells, analysis, scaled);
  Source source;
  source.classifies = examples.classifies;
  for (Index c = 0; c < examples.width; ++c) {
    if (!source.classifies || examples.label_weights(c) > 0) source.outputs.push_back(c);
  }
  source.encoding = preprocessing.encoding;
  source.scaling = std::make_shared<const ColumnScaling>(preprocessing.scaling);
  source.count = real(examples.population_labelled);
  source.weight = examples.label_weights.sum();
  source.movable = analysis.movable;
  source.aligned = preprocessing.aligned;
  add_moments(task, cells, source);

  const Index landmarks = task.options.n_landmarks;
  const RidgeTrainer trainer(task, examples, preprocessing, landmarks, positions(examples.count()),
                             false);
  std::vector<Mat> residuals;
  for (const PcaKernel& kernel : kernels_for(source.classifies, source.encoding, landmarks)) {
    RidgeTrainer::Trained result = trainer.learn(kernel);
    result.learner.moment = result.learner.moment(all, source.outputs).eval();
    result.learner.ridges = result.learner.parts = result.learner.ridges(source.outputs).eval();
    source.learners.push_back(std::move(result.learner));
    source.mean_response = result.mean_response(source.outputs);
    residuals.emplace_back(result.residuals(all, source.outputs));
  }
  const Vec& weights = trainer.judging_weights();
  const Index count = length(residuals), outputs = length(source.outputs);
  source.variance = trainer.variance() / real(outputs);
  source.errors = Mat(outputs * count, count);
  const Mat responses = trainer.responses()(all, source.outputs);
  Mat held_out = responses;
  // A classifier's outputs are judged together.
  const Index step = source.classifies ? outputs : 1;
  for (Index k = 0; k < outputs; k += step) {
    std::vector<Mat> own;
    own.reserve(count);
    for (const Mat& of_learner : residuals) own.emplace_back(of_learner.middleCols(k, step));
    const Mat errors = residual_products(own, weights) / (real(step) * source.variance);
    source.errors.middleRows(k * count, step * count) = errors.replicate(step, 1);
    const Vec parts = blend_for(task, source, errors, own, weights);
    for (Index v = 0; v < count; ++v) {
      source.learners[v].parts.segment(k, step).setConstant(parts(v));
      held_out.middleCols(k, step) -= parts(v) * own[v];
    }
  }
  if (!scaled && !preprocessing.encoding.mostly_zero)
    source.units = analysis.common.scaling.factors.cwiseQuotient(preprocessing.scaling.factors);
  source.constants = constants_of(task, cells, source.encoding);
  learn_strangeness(task, trainer, held_out, examples.stands_for, source);
  if (!source.classifies) return source;
  source.shares = examples.label_weights(source.outputs) / source.weight;
  calibrate(task, held_out, responses, weights, source);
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
