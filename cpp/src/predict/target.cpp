#include "predict/target.h"

#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// Adds the function features · weights of a kernel PCA.
void add_expansion(const Context& context, const KernelPca& pca,
                   const std::shared_ptr<const ColumnScaling>& scaling, const ConstMatRef& weights,
                   Head& head) {
  head.intercept -= pca.centre * weights;
  head.terms.push_back(
      {pca.basis, scaling, pca.basis->mapping(product(context, pca.axes, weights))});
}

// b ← a⁻¹ b for a = L Lᵀ.
Mat solved(const Context& context, const Mat& lower, Mat b) {
  solve_lower(context, lower, b);
  solve_lower_transposed(context, lower, b);
  return b;
}

// The factor L of a positive semidefinite matrix, which is first made definite beyond its rounding.
Mat factored(const Context& context, Mat a) {
  a.diagonal() *= 1 + 4 * real(a.rows()) * epsilon;
  require(cholesky(context, a), "the shift between the domains overflows; scale X down");
  return a;
}

}  // namespace

Target::Target(const Task& task, const Source& source, const Examples& examples,
               std::vector<Index> own_outputs,
               const std::shared_ptr<const ColumnScaling>& unadapted)
    : task(task),
      source(source),
      examples(examples),
      outputs(std::move(own_outputs)),
      from_source(length(source.outputs), length(outputs)),
      weights(examples.stands_for / examples.stands_for.sum()),
      responses(examples.responses()),
      label_weights(examples.stands_for.head(examples.labelled())) {
  for (Index c = 0; c < from_source.rows(); ++c) {
    for (Index k = 0; k < from_source.cols(); ++k)
      from_source(c, k) = source.outputs[c] == outputs[k] ? 1 : 0;
  }
  if (source.classifies) responses = responses(all, outputs).eval();
  const auto totals =
      examples.label_weights.array() * real(source.classifies ? length(outputs) : 1);
  label_factors = (totals > 0).select(totals.inverse(), 0);
  for (Index i = 0; i < label_weights.size(); ++i)
    label_weights(i) *= label_factors(examples.labels[i]);
  own_label_weights = label_weights.cwiseProduct(
      examples.weights.cwiseQuotient(examples.stands_for).head(label_weights.size()));

  const Context& context = task.context;
  const SampleColumns cells(context, examples);
  ColumnScaling scaling = target_scaling(context, cells, source.encoding, *source.scaling);
  scaling = with_far_bounds(task, cells, source.encoding, std::move(scaling));
  if (has_new_class()) scaling.floors = scaling.ceilings = RowVec();  // It may lie anywhere.
  constants = constants_of(task, cells, source.encoding);
  const auto moments = cells.moments(context, source.encoding, scaling, source.movable,
                                     std::vector<Index>(examples.count()));
  means = spreads = trust = trust_in_faults = RowVec(length(moments));
  for (Index k = 0; k < length(moments); ++k) {
    const ColumnMoments& found = moments[k][0];
    means(k) = found.mean();
    spreads(k) = std::sqrt(found.variance());
    const double usual = std::min(source.at_median(k), found.at_median / (found.weight + 1e-300));
    // An indicator that still has the source's two values, of which one is read as 0.
    const double other = source.second_values(k);
    const double off =
        found.squares - 2 * other * found.sum + other * other * (found.weight - found.at_median);
    // The moments of a row or two would give them away.
    const bool stays = found.count < tuning::fewest_rows || usual > sparse_share ||
                       (other != 0 && off <= 1e-6 * other * other * found.weight);
    trust(k) = stays ? 0 : step_at(tuning::half_trusted_rows, found.count, 2);
    trust_in_faults(k) = stays ? 0 : step_at(tuning::fewest_rows, found.count, 4);
  }
  // Terms in one scaling share their kernel.
  const bool is_same = scaling.lowest == unadapted->lowest &&
                       scaling.highest == unadapted->highest && scaling.word_factor == 0 &&
                       !has_new_class();
  as_given = is_same ? unadapted : std::make_shared<const ColumnScaling>(scaling);
}

// Labels that the source predicts as well as its own rows add nothing new, and count like those.
// The more they are missed by, the more weight they get.
double Target::labels_part(const Mat& residuals, Index output) const {
  if (examples.labelled() == 0) return 0;
  const double own = examples.label_weights.sum();
  const double variance =
      source.classifies ? 1 - 1 / real(length(source.outputs)) : source.variance;
  const double noise = variance * source.error(output);
  const double excess =
      label_weights.dot(residuals.rowwise().squaredNorm()) / label_weights.sum() - noise;
  // Labels of only some classes say little of where the others are.
  const double present = real((examples.label_weights.array() > 0).count());
  const double coverage = source.classifies ? (present - 1) / real(length(outputs) - 1) : 1;
  const double count =
      source.classifies ? coverage / label_weights.squaredNorm() * std::pow(label_weights.sum(), 2)
                        : real(examples.population_labelled);
  const double needed = step_at(tuning::half_weight_labels * noise, count * excess, 1);
  // A new class must weigh as much as any of the source's.
  const double least = has_new_class() ? present / (present + real(length(source.outputs))) : 0;
  return std::min(std::max({own / (own + source.weight), needed, least}), 1 - tuning::least_part);
}

std::shared_ptr<const ColumnScaling> Target::moved(const RowVec& moves,
                                                   const RowVec& stretches) const {
  auto scaling = std::make_shared<ColumnScaling>(*as_given);
  for (Index k = 0; k < moves.size(); ++k) {
    // v ↦ (v − mean) · stretch + mean − move, as one centre and one factor.
    const Index j = source.movable[k];
    scaling->centres(j) += (means(k) - (means(k) - moves(k)) / stretches(k)) / scaling->factors(j);
    scaling->factors(j) *= stretches(k);
  }
  return scaling;
}

DesignMatrix::DesignMatrix(const Target& target, const Learner& learner,
                           std::shared_ptr<const ColumnScaling> scaling, const OwnedRows& block)
    : target_(&target),
      learner_(&learner),
      scaling_(std::move(scaling)),
      features_(block.rows().count(), learner.pca.width() + 1) {
  target.task.context.enter("features");
  features_ << learner.pca.features(target.task.context, block), Vec::Ones(features_.rows());
  const Examples& examples = target.examples;
  const Index count = examples.labelled(), width = learner.pca.width();
  sum_sample(target.own_label_weights);
  if (count == examples.population_labelled) return;
  LabelledSums rest = sums_beyond(target.task, examples, {target.source.encoding, *scaling_},
                                  learner.pca, target.label_factors, block);
  Mat moment(width + 1, examples.width);
  moment << rest.moment, rest.responses;
  labelled_.moment += examples.classifies ? moment(all, target.outputs) : moment;
  labelled_.scatter.topLeftCorner(width, width) += rest.scatter;
  labelled_.scatter.bottomLeftCorner(1, width) += rest.features;
  labelled_.scatter(width, width) = 1;
}

// A class that has no label there is stood in for by its mean in the source, so that all classes
// still weigh alike.
void DesignMatrix::sum_sample(const Vec& weights) {
  const Target& target = *target_;
  if (weights.size() == 0) return;
  labelled_ = LabelledSums(features_.cols(), length(target.outputs));
  labelled_.add(target.task.context, features_.topRows(weights.size()), target.responses, weights);
  if (!target.source.classifies) return;
  const Index classes = length(target.outputs);
  const Vec absent =
      (target.label_factors(target.outputs).array() == 0).cast<double>() / real(classes);
  labelled_.add(target.task.context, class_means(), Mat::Identity(classes, classes), absent);
}

// The source's classes weigh alike, so their means are the moment's columns times their number.
Mat DesignMatrix::class_means() const {
  return real(length(target_->source.outputs)) * source_moment().transpose();
}

// The source's landmarks stand in for its rows, on which the added features are then about 0.
void DesignMatrix::extend(const OwnedRows& block) {
  const Task& task = target_->task;
  const Context& context = task.context;
  if (!first_distinct_row(context, block.rows())) return;
  const KernelPca& pca = learner_->pca;
  const OwnedRows landmarks = Landmarks(task, block, task.options.n_landmarks).points;
  const KernelPca& own = own_pca_.emplace(
      context, block, landmarks,
      PcaKernel{KernelType::rbf, smooth_features(task.options.n_landmarks) / 2 + 1});
  const OwnedRows& stand_ins = pca.basis->landmarks();
  Mat known(stand_ins.rows().count(), features_.cols());
  known << pca.features(context, stand_ins), Vec::Ones(known.rows());
  Mat products = symmetric_product(context, known.transpose(), known);
  products.diagonal().array() += 1e-9 * products.trace();
  overlap_ = solved(context, factored(context, std::move(products)),
                    product(context, known.transpose(), own.features(context, stand_ins)));
  Mat both(features_.rows(), own.width() + features_.cols());
  both << own.features(context, block) - product(context, features_, overlap_), features_;
  features_ = std::move(both);
  sum_sample(target_->label_weights);
}

Mat DesignMatrix::source_moment() const {
  Mat moment = Mat::Zero(features_.cols(), learner_->moment.cols());
  moment.bottomRows(learner_->pca.width() + 1) << learner_->moment, target_->source.mean_response;
  return product(target_->task.context, moment, target_->from_source);
}

Mat DesignMatrix::regression(const Mat& values) const {
  const Context& context = target_->task.context;
  LabelledSums sums(features_.cols(), values.cols());
  sums.add(context, features_, values, target_->weights);
  sums.scatter.diagonal().head(features_.cols() - 1).array() += std::sqrt(tuning::least_ridge);
  return solved(context, factored(context, std::move(sums.scatter)), sums.moment);
}

Head DesignMatrix::head(const Mat& weights) const {
  const Context& context = target_->task.context;
  const KernelPca& pca = learner_->pca;
  Mat on_source = weights.bottomRows(pca.width() + 1);
  if (own_pca_) add_product(context, overlap_, weights.topRows(own_pca_->width()), on_source, -1);
  Head head{on_source.bottomRows(1), {}};
  add_expansion(context, pca, scaling_, on_source.topRows(pca.width()), head);
  if (own_pca_)
    add_expansion(context, *own_pca_, scaling_, weights.topRows(own_pca_->width()), head);
  return head;
}

Ridge::Ridge(const DesignMatrix& design, double labels_part, const Mat& penalty, Index output)
    : design_(&design), part_(labels_part) {
  const Target& target = design.target();
  const Learner& learner = design.learner();
  const Context& context = target.task.context;
  context.enter("solve");
  const Index width = design.features().cols();
  LabelledSums sums(width, length(target.outputs));
  if (part_ > 0) {
    sums.scatter = part_ * design.labelled().scatter;
    sums.moment = part_ * design.labelled().moment;
  }
  if (penalty.size() > 0) sums.scatter += penalty;
  auto diagonal = sums.scatter.diagonal();
  diagonal.head(width - 1).array() += learner.ridges(output);
  diagonal.tail(learner.pca.width() + 1).head(learner.pca.width()) +=
      (1 - part_) * learner.variances;
  diagonal(width - 1) += 1 - part_;
  lower_ = factored(context, std::move(sums.scatter));
  moment_ = sums.moment + (1 - part_) * design.source_moment();
  weights_ = solved(context, lower_, moment_);
}

Mat Ridge::solve(const Mat& shifts) const {
  if (shifts.rows() == 0) return weights_;
  // Woodbury: W ← W − A⁻¹Eᵀ (I / (1 − p) + E A⁻¹ Eᵀ)⁻¹ E W.
  const Context& context = design_->target().task.context;
  const Mat reach = solved(context, lower_, shifts.transpose());
  Mat inner = product(context, shifts, reach);
  inner.diagonal().array() += 1 / (1 - part_);
  const Mat pull =
      solved(context, factored(context, std::move(inner)), product(context, shifts, weights_));
  return weights_ - product(context, reach, pull);
}

double Ridge::signal(const Mat& weights) const {
  return moment_.cwiseProduct(weights).sum() - moment_.bottomRows(1).squaredNorm();
}

Mat Ridge::residuals() const {
  const Target& target = design_->target();
  return target.responses - product(target.task.context,
                                    design_->features().topRows(target.responses.rows()), weights_);
}

Mat Ridge::leave_one_out_residuals() const {
  const Target& target = design_->target();
  const auto labelled = design_->features().topRows(target.responses.rows());
  Mat whitened = labelled.transpose();
  solve_lower(target.task.context, lower_, whitened);
  const Vec leverages =
      part_ * target.own_label_weights.cwiseProduct(whitened.colwise().squaredNorm().transpose());
  return (1 - leverages.array()).max(1e-8).inverse().matrix().asDiagonal() * residuals();
}

Head source_head(const Task& task, const Source& source,
                 const std::shared_ptr<const ColumnScaling>& scaling) {
  Head head{source.mean_response, {}};
  for (const Learner& learner : source.learners) {
    if (learner.parts.isZero()) continue;
    add_expansion(task.context, learner.pca, scaling,
                  learner.weights() * learner.parts.asDiagonal(), head);
  }
  return head;
}

}  // namespace tcakit::prediction
