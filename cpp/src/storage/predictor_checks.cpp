// The checksum stops accidents only, so no size or position in a stored predictor is trusted.

#include "kernel/gamma.h"
#include "storage/layout.h"

namespace tcakit {
namespace {

using prediction::Encoding;
using prediction::KernelBasis;

template <class T>
bool is_increasing(const std::vector<T>& values) {
  return std::adjacent_find(values.begin(), values.end(), std::greater_equal<>()) == values.end();
}

bool are_below(const std::vector<Index>& places, Index end) {
  return std::all_of(places.begin(), places.end(), [&](Index j) { return j >= 0 && j < end; });
}

template <class Values>
void check_shape(const Values& values, Index rows, Index cols, const char* name) {
  require(values.rows() == rows && values.cols() == cols && values.allFinite(), name,
          " do not match the rest, or are not finite");
}

void check_scaling(const prediction::ColumnScaling& scaling, const Encoding& encoding) {
  check_shape(scaling.centres, 1, encoding.count(), "the centres");
  check_shape(scaling.factors, 1, encoding.count(), "the factors");
  require(scaling.lowest.size() == encoding.count() && scaling.highest.size() == encoding.count(),
          "the outlier bounds do not match the features");
  require(scaling.floors.size() == scaling.ceilings.size() &&
              (scaling.floors.size() == 0 || scaling.floors.size() == encoding.count()),
          "the floors and ceilings do not match the features");
  require(
      scaling.word_factor == 0 || (encoding.word_slots > 0 && std::isfinite(scaling.word_factor)),
      "new words have no place");
}

// Gives the number of its values.
Index check_basis(const KernelBasis& basis, const Encoding& encoding) {
  if (!basis.has_landmarks()) return encoding.width();
  const Rows rows = basis.landmarks().rows();
  require(rows.cols() == encoding.width() && rows.sparse() == encoding.mostly_zero,
          "the landmarks do not match the features");
  return rows.count();
}

void check_source(const prediction::Source& source, const PredictorInfo& info) {
  const Index outputs = length(source.outputs), learners = length(source.learners);
  const Index movable = length(source.movable), groups = info.classifies ? outputs : 1;
  require(outputs > (info.classifies ? 1 : 0) && learners > 0 &&
              are_below(source.outputs, info.n_outputs) &&
              length(std::set(source.outputs.begin(), source.outputs.end())) == outputs &&
              are_below(source.movable, source.encoding.count()) && is_increasing(source.movable) &&
              source.count > 0 && source.weight > 0 && std::isfinite(source.sharpness),
          "the source does not match the outputs and features");
  check_scaling(*source.scaling, source.encoding);
  for (const prediction::Learner& learner : source.learners) {
    const Index width = learner.pca.width();
    check_shape(learner.ridges, 1, outputs, "the ridges");
    check_shape(learner.parts, 1, outputs, "the learners' parts");
    require(width > 0 && learner.ridges.minCoeff() > 0 && learner.parts.minCoeff() >= 0 &&
                learner.parts.maxCoeff() <= 1 + 1e-6,
            "a learner has no features or no ridge");
    check_shape(learner.pca.axes, check_basis(*learner.pca.basis, source.encoding), width,
                "the axes");
    check_shape(learner.pca.centre, 1, width, "the features' centres");
    check_shape(learner.variances, width, 1, "the variances");
    check_shape(learner.moment, width, outputs, "the moments");
  }
  check_shape(source.errors, outputs * learners, learners, "the errors");
  for (const Mat* moments : {&source.means, &source.variances})
    check_shape(*moments, groups, movable, "the columns' moments");
  for (const RowVec* row : {&source.at_median, &source.second_values})
    check_shape(*row, 1, movable, "the columns' values");
  for (const RowVec* row :
       {&source.mean_response, info.classifies ? &source.shares : &source.output_means,
        info.classifies ? &source.biases : &source.output_deviations}) {
    check_shape(*row, 1, outputs, "the outputs' statistics");
  }
}

void check_head(const prediction::Head& head, const Encoding& encoding, Index outputs) {
  require((head.mixture.array() >= 0).all() && head.mixture.allFinite(),
          "a hypothesis has no weight");
  if (head.log_class_weights.size() > 0)
    check_shape(head.log_class_weights, 1, outputs, "the class weights");
  outputs *= std::max<Index>(head.mixture.size(), 1);
  check_shape(head.intercept, 1, outputs, "the intercepts");
  require(!head.terms.empty(), "a head has no terms");
  for (const prediction::Expansion& term : head.terms) {
    check_scaling(*term.scaling, encoding);
    check_shape(as_eigen(term.mapping.weights), check_basis(*term.basis, encoding), outputs,
                "the weights");
  }
}

void check_detectors(const prediction::OutputGroup& part, Index outputs) {
  const prediction::Source& source = *part.source;
  const Index landmarks = source.learners.back().pca.basis->landmarks().rows().count();
  require(part.detectors.size() == part.heads.size() && landmarks > 0 &&
              source.learners.size() > (source.classifies ? 0 : 1) && source.least_distance > 0 &&
              std::isfinite(source.score_weight),
          "the measure of novelty does not match the source and the heads");
  require(source.units.size() == 0 ||
              (source.units.size() == part.encoding.count() && !part.encoding.mostly_zero),
          "the units do not match the features");
  check_shape(source.reaches, landmarks, 1, "the reaches");
  for (const Vec* quantiles : {&source.quantiles, &source.group_quantiles}) {
    require(quantiles->size() > 0 && quantiles->allFinite() &&
                std::is_sorted(quantiles->begin(), quantiles->end()),
            "the quantiles of strangeness are not in order");
  }
  for (const prediction::NoveltyDetector& detector : part.detectors) {
    require(detector.scale > 0 && detector.scale <= 1 && detector.kept_if_unknown > 0 &&
                detector.kept_if_unknown <= 1,
            "the scale of strangeness or of the unknown class is out of range");
    if (detector.priors.size() > 0) check_shape(detector.priors, 1, outputs, "the priors");
    for (const prediction::Reachability& reachability : detector.reachabilities) {
      check_scaling(*reachability.scaling, part.encoding);
      check_shape(reachability.reaches, landmarks, 1, "the reaches");
    }
    for (const prediction::Head* head : {&detector.groups, &detector.unknown_class}) {
      if (!head->terms.empty()) check_head(*head, part.encoding, 1);
    }
  }
}

void check_part(const prediction::OutputGroup& part, const PredictorInfo& info, Index n_features) {
  std::vector<Index> columns;
  for (const prediction::Feature& feature : part.encoding.features) {
    columns.push_back(feature.column);
    const auto levels = info.levels.find(feature.column);
    const Index count = levels == info.levels.end() ? 0 : length(levels->second);
    require(feature.level < count, "a feature has no level");
    if (feature.level > prediction::Feature::first_effect) continue;
    check_shape(feature.sums, 1, count, "the levels' sums");
    check_shape(feature.counts, 1, count, "the levels' counts");
  }
  require(!columns.empty() && are_below(columns, n_features) &&
              std::is_sorted(columns.begin(), columns.end()),
          "the predictor's columns are not features in order");
  const Index slots = part.encoding.word_slots;
  require(slots >= 0 && slots <= (part.encoding.mostly_zero ? prediction::most_word_slots : 0),
          "word_slots is out of range");
  for (const prediction::Head& head : part.heads) check_head(head, part.encoding, info.n_outputs);
  if (!part.source) return;
  check_source(*part.source, info);
  check_detectors(part, info.n_outputs);
}

}  // namespace

std::shared_ptr<const KernelBasis> checked_basis(const Context& context, KernelType type,
                                                 double gamma, OwnedRows landmarks) {
  check_pairwise_kernel({type, gamma});
  const Matrix& dense = landmarks.dense();
  const SparseMatrix& sparse = landmarks.sparse();
  if (sparse.rows != 0) checked_view(context, sparse, "the landmarks");
  if (dense.rows != 0) checked_view(context, dense, "the landmarks");
  require(sparse.rows != 0 || dense.rows != 0 || type == KernelType::linear,
          "a kernel has no landmarks");
  return std::make_shared<const KernelBasis>(context, type, gamma, std::move(landmarks));
}

void check_predictor(const prediction::Predictor& predictor, const Model::State& state) {
  const PredictorInfo& info = predictor.info;
  const Matrix& unused = state.mapping.weights;
  require(unused.rows == 0 && unused.cols == 0 && unused.values.empty() &&
              state.mapping.columns.empty() && state.eigenvectors.rows == 0,
          "it is both a predictor and an embedding");
  prediction::check_predictor_options(info.options, info.classifies ? info.n_outputs : 0);
  const ClassNames& domains = info.domain_names;
  require(!info.domains.empty() && is_increasing(info.domains) &&
              domains.kind <= ClassNames::Kind::timedelta64 &&
              (domains.names.empty() || domains.names.size() == info.domains.size()),
          "the domains are not in order, or do not match their names");
  require(
      info.n_outputs > 0 && (!info.classifies || length(state.class_names.names) == info.n_outputs),
      "the outputs do not match the classes");
  require(info.levels.empty() || (info.levels.begin()->first >= 0 &&
                                  info.levels.rbegin()->first < state.mapping.n_features),
          "the levels are not those of columns");
  for (const std::vector<Index>* columns : {&info.relied_on, &info.empty_columns}) {
    require(is_increasing(*columns) && are_below(*columns, state.mapping.n_features),
            "a list of columns is out of order or of range");
  }
  require(!predictor.parts.empty() && predictor.head_of.size() == info.domains.size() + 1,
          "the heads do not match the domains");
  for (const prediction::OutputGroup& part : predictor.parts) {
    require(are_below(predictor.head_of, length(part.heads)), "a domain has no head");
    require(!part.source == !predictor.parts[0].source, "only some parts have a source");
    check_part(part, info, state.mapping.n_features);
  }
}

}  // namespace tcakit
