#include "graph/neighbors.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "predict/target.h"

namespace tcakit::prediction {
namespace {

// Distances are taken in common units, so that no column drowns another.
OwnedRows in_units(const Source& source, OwnedRows block) {
  if (source.units.size() > 0) scale_columns(as_eigen(block.dense()), source.units);
  return block;
}

OwnedRows landmarks_of(const Source& source) {
  return in_units(source, source.learners.back().pca.basis->landmarks());
}

bool breaks(const Constants& constants, const Encoding& encoding, const Rows& rows, Index i) {
  std::vector<Entry> entries;
  rows.read(i, entries);
  bool found = false;
  merge_entries(entries, constants.values, [&](Index column, double x, double usual) {
    found = found ||
            (std::abs(x - usual) > single_epsilon * std::abs(usual) && !encoding.reads(column));
  });
  return found;
}

double distance_at(const Neighbors& neighbors, Index row, Index k) {
  return std::sqrt(neighbors.squared_distances[row * neighbors.k + k]);
}

// Each landmark's mean distance from its nearest rows.
Vec reaches_of(const Context& context, const Source& source, const OwnedRows& block) {
  const Neighbors nearest =
      neighbors_among(context, landmarks_of(source).rows(), in_units(source, block).rows(),
                      std::min(near, block.rows().count()));
  const Eigen::Map<const Mat> squares(nearest.squared_distances.data(),
                                      length(nearest.indices) / nearest.k, nearest.k);
  return squares.cwiseSqrt().rowwise().mean();
}

// The logarithm of a row's distance from its nearest landmarks, over those landmarks' reach.
double remoteness(const Source& source, const Vec& reaches,
                  const std::vector<std::pair<double, Index>>& nearest) {
  const Index count = std::min(near, length(nearest));
  double distance = 0, reach = 0;
  for (Index k = 0; k < count; ++k) {
    distance += nearest[k].first / real(count);
    reach += reaches(nearest[k].second) / real(count);
  }
  return std::log((distance + source.least_distance) / (reach + source.least_distance));
}

// A row is strange if it is remote, and if no class claims it. The `block` must be unclipped, or a
// far row would look familiar. The scores are the classifier's own, of clipped rows.
Vec strangeness_of(const Context& context, const Source& source, const Vec& reaches,
                   const OwnedRows& block, const Mat& scores) {
  const Neighbors found =
      neighbors_among(context, in_units(source, block).rows(), landmarks_of(source).rows(),
                      std::min(near, reaches.size()));
  Vec strangeness(block.rows().count());
  std::vector<std::pair<double, Index>> nearest(found.k);
  for (Index i = 0; i < strangeness.size(); ++i) {
    for (Index k = 0; k < found.k; ++k) {
      nearest[k] = {distance_at(found, i, k), found.indices[i * found.k + k]};
    }
    strangeness(i) = remoteness(source, reaches, nearest);
  }
  if (source.classifies) strangeness -= source.score_weight * scores.rowwise().maxCoeff();
  return strangeness;
}

// A landmark that holds a part p of a row would be 1 / (1 − p) times as far from it without it.
// What clipping took off the row is in no landmark, and so counts as it is.
Vec leave_one_out_remoteness(const Context& context, const Source& source,
                             const RidgeTrainer& trainer) {
  const Landmarks& landmarks = trainer.landmarks();
  const OwnedRows clipped = in_units(source, trainer.block()),
                  whole = in_units(source, trainer.unclipped_block());
  const Neighbors found = neighbors_among(context, whole.rows(), landmarks_of(source).rows(),
                                          std::min(4 * near, landmarks.parts.rows()));
  const Vec excess = (as_eigen(whole.dense()) - as_eigen(clipped.dense())).rowwise().squaredNorm();
  Vec values(length(landmarks.originals));
  for (Index i = 0; i < values.size(); ++i) {
    std::vector<std::pair<double, Index>> nearest;
    for (Index k = 0; k < found.k; ++k) {
      const Index landmark = found.indices[i * found.k + k];
      const double rest = std::abs(1 - landmarks.parts(landmark, landmarks.originals[i]));
      const double square = found.squared_distances[i * found.k + k],
                   beyond = excess.size() > 0 ? std::min(excess(i), square) : 0;
      nearest.emplace_back(std::sqrt(beyond + (square - beyond) / (rest * rest + epsilon)),
                           landmark);
    }
    std::sort(nearest.begin(), nearest.end());
    values(i) = remoteness(source, source.reaches, nearest);
  }
  return values;
}

// Entry k of m has the share (k + ½) / m of the weight below it.
Vec quantiles_of(const Vec& values, const Vec& weights) {
  constexpr Index most_quantiles = 500;  // which is fine enough for two digits
  const std::vector<Index> order = descending_order(-values);
  Vec quantiles(std::min(most_quantiles, values.size()));
  const double step = weights.sum() / real(quantiles.size());
  auto next = order.begin();
  double below = weights(*next);
  for (Index k = 0; k < quantiles.size(); ++k) {
    // The margin keeps rounding from deciding at a step of the weights.
    while (below < (real(k) + 0.501) * step && next + 1 != order.end()) below += weights(*++next);
    quantiles(k) = values(*next);
  }
  return quantiles;
}

double quantile_at(const Vec& quantiles, double share) {
  return quantiles(static_cast<Index>(share * real(quantiles.size() - 1)));
}

// Each row's mean of the values of its neighbours.
Vec among_neighbors(const Task& task, const OwnedRows& block, const Vec& values) {
  const auto k = static_cast<Index>(
      std::min(std::max(2 * tuning::neighbors, 1.0), real(values.size()) * tuning::rare_share + 1));
  const Neighbors nearest = neighbors_within(task.context, block.rows(), k);
  Vec means = Vec::Zero(values.size());
  for (Index e = 0; e < length(nearest.indices); ++e) means(e / k) += values(nearest.indices[e]);
  // Ordinary neighbours must not vouch for a strange row.
  return means.cwiseMax(quantile_at(quantiles_of(means, Vec::Ones(means.size())), 0.5)) / real(k);
}

// Beyond the ends it keeps rising towards 0 and 1, so that far rows can still be ranked.
double share_below(const Vec& quantiles, double value) {
  const Index count = quantiles.size();
  const Index k = std::lower_bound(quantiles.begin(), quantiles.end(), value) - quantiles.begin();
  const double half = 0.5 / real(count);
  if (k == 0) return half / (1 + quantiles(0) - value);
  if (k == count) return 1 - half / (1 + value - quantiles(count - 1));
  const double between = (value - quantiles(k - 1)) / (quantiles(k) - quantiles(k - 1));
  return (real(k - 1) + between) / real(count) + half;
}

double spread_of(const Vec& values) {
  return std::sqrt((values.array() - values.mean()).square().mean());
}

// A class that has moved is strange as a whole, but an unknown group is stranger than the other
// rows that get its class. An unknown class is likelier with that excess. `strangeness` is that
// around each row.
Head unknown_class_head(const DesignMatrix& design, const std::vector<Index>& classes,
                        Vec strangeness) {
  const Target& target = design.target();
  const Vec& usual = target.source.group_quantiles;
  std::vector<std::vector<Index>> members(target.outputs.size());
  for (Index i = 0; i < length(classes); ++i) members[classes[i]].push_back(i);
  for (const std::vector<Index>& rows : members) {
    if (rows.empty()) continue;
    const double ordinary =
        quantile_at(quantiles_of(strangeness(rows), target.weights(rows)), tuning::rare_share);
    strangeness(rows).array() -= std::max(ordinary - quantile_at(usual, tuning::rare_share), 0.0);
  }
  const double high = quantile_at(usual, 1 - tuning::rare_share);
  const Eigen::ArrayXd unknown =
      (strangeness.array() - high) / (high - quantile_at(usual, 0.5) + epsilon);
  if (target.weights.dot(unknown.max(0.0).min(1.0).matrix()) < tuning::least_part) return {};
  // It is clipped to [0, 1] later, so the regression's small errors leave the other rows alone.
  return design.head(design.regression(unknown.max(-1.0).min(2.0)));
}

// Rows that the target's labels vouch for are known, and so is the rest of their class.
Vec known_excess(const Target& target, const std::vector<Index>& classes, const Vec& excess) {
  RowVec of_class = excess.head(target.responses.rows()).transpose() * target.responses;
  of_class = of_class.cwiseQuotient(target.responses.colwise().sum().cwiseMax(1)).cwiseMax(0);
  return of_class(classes);
}

// A outlier makes a row strange, unless the source often had missing values in its column.
ColumnScaling with_outliers(const Encoding& encoding, ColumnScaling scaling) {
  for (Index j = 0; j < encoding.count(); ++j) {
    const auto is_missing = [&](Index k) {
      return k >= 0 && k < encoding.count() && encoding.features[k].level == Feature::missing &&
             encoding.features[k].column == encoding.features[j].column;
    };
    if (is_missing(j - 1) || is_missing(j) || is_missing(j + 1)) continue;
    scaling.lowest(j) = -HUGE_VAL;
    scaling.highest(j) = HUGE_VAL;
  }
  return scaling;
}

}  // namespace

Constants constants_of(const Task& task, const SampleColumns& cells, const Encoding& encoding) {
  Constants constants;
  if (encoding.mostly_zero) return constants;
  const Examples& examples = cells.examples();
  for (const Index column : cells.columns()) {
    if (encoding.reads(column)) continue;
    const Distribution own = cells.distribution(column);
    const bool is_constant = own.unusual() <= 1 && real(own.count()) >= tuning::fewest_rows &&
                             task.levels.count(column) == 0;
    constants.values.push_back({column, is_constant ? own.centre() : NAN});
  }
  for (Index i = 0; i < examples.count(); ++i)
    constants.novelty +=
        breaks(constants, encoding, examples.rows, i) ? 0 : 1 / real(examples.count() + 1);
  return constants;
}

void learn_strangeness(const Task& task, const RidgeTrainer& trainer, const Mat& held_out,
                       const Vec& weights, Source& source) {
  task.context.enter("novelty");
  source.reaches = reaches_of(task.context, source, trainer.block());
  source.least_distance = tuning::spread_floor * source.reaches.mean() + 1e-150;
  Vec strangeness = leave_one_out_remoteness(task.context, source, trainer);
  if (source.classifies) {
    const Vec scores = held_out.rowwise().maxCoeff();
    source.score_weight =
        spread_of(strangeness) /
        (spread_of(scores) + tuning::spread_floor * scores.cwiseAbs().mean() + epsilon);
    strangeness -= source.score_weight * scores;
  }
  source.quantiles = quantiles_of(strangeness, weights);
  source.group_quantiles = quantiles_of(
      strangeness + tuning::group_weight * among_neighbors(task, trainer.block(), strangeness),
      weights);
}

NoveltyDetector source_detector(const Source& source,
                                std::shared_ptr<const ColumnScaling> scaling) {
  return {{{std::move(scaling), source.reaches}}, {}, {}, 1, source.constants};
}

double familiar_share(const Target& target, const ScoredRows& scored) {
  const Source& source = target.source;
  const OwnedRows block = encode(target.task.context, source.encoding, scored.scaling->unclipped(),
                                 target.examples.rows);
  const Vec own = strangeness_of(target.task.context, source, source.reaches, block, scored.scores);
  const double limit = quantile_at(source.quantiles, 1 - tuning::rare_share);
  return (own.array() <= limit).select(target.weights, 0).sum();
}

NoveltyDetector target_detector(const DesignMatrix& design,
                                const std::vector<ScoredRows>& all_scored,
                                const std::vector<Index>& classes, double amount) {
  const Target& target = design.target();
  const Source& source = target.source;
  const Task& task = target.task;
  // In a smaller target, a rare group would be a single row.
  if (real(target.examples.count()) * tuning::rare_share < 2)
    return source_detector(source, design.scaling());
  task.context.enter("novelty");
  NoveltyDetector detector{{}, {}, {}, 1, target.constants};
  Vec own = Vec::Zero(target.examples.count());
  for (const auto& [scaling, block, scores] : all_scored) {
    detector.reachabilities.push_back({scaling, reaches_of(task.context, source, block)});
    const OwnedRows whole =
        encode(task.context, source.encoding, scaling->unclipped(), target.examples.rows);
    own += strangeness_of(task.context, source, detector.reachabilities.back().reaches, whole,
                          scores) /
           real(length(all_scored));
  }
  const Vec around = among_neighbors(task, all_scored.back().block, own),
            whole = own + tuning::group_weight * around;
  // A shift makes rows stranger, and some more than others. So the more ordinary half of the target
  // is given the level and the spread of the source's.
  const Vec& usual = source.group_quantiles;
  const Vec found = quantiles_of(whole, target.weights);
  const auto width = [&](const Vec& quantiles) {
    return quantile_at(quantiles, 0.5) - quantile_at(quantiles, tuning::rare_share) + epsilon;
  };
  detector.scale = std::clamp(width(usual) / width(found), tuning::least_scale, 1.0);
  const double level = quantile_at(usual, 0.25),
               shift = quantile_at(found, 0.25) - level / detector.scale;
  Vec offsets = Vec::Constant(own.size(), shift);
  if (source.classifies && target.responses.rows() > 0) {
    offsets += known_excess(target, classes,
                            whole.array() - shift - quantile_at(usual, 0.5) / detector.scale);
  }
  detector.groups = design.head(design.regression(tuning::group_weight * around - offsets));
  // Softening undoes the pull of self-training, so an unadapted model needs none.
  if (amount < tuning::least_part) return detector;
  detector.kept_if_unknown = std::pow(tuning::least_part, amount);
  // It takes no scale, which a large unknown group would lower.
  detector.unknown_class = unknown_class_head(
      design, classes,
      ((1 + tuning::group_weight) * around - offsets).array() + level * (1 - 1 / detector.scale));
  return detector;
}

Vec novelty_of(const Context& context, const Source& source, const NoveltyDetector& detector,
               const Rows& rows) {
  const bool has_groups = !detector.groups.terms.empty();
  Vec strangeness = has_groups ? Vec(detector.groups.scores(context, source.encoding, rows).col(0))
                               : Vec::Zero(rows.count());
  for (const Reachability& reachability : detector.reachabilities) {
    const ColumnScaling scaling = with_outliers(source.encoding, *reachability.scaling);
    const OwnedRows block = encode(context, source.encoding, scaling, rows),
                    whole = encode(context, source.encoding, scaling.unclipped(), rows);
    Mat scores = source.mean_response.replicate(rows.count(), 1);
    for (Index v = 0; source.classifies && v < length(source.learners); ++v) {
      const Learner& learner = source.learners[v];
      const Mat weights = learner.parts(0) * learner.weights();
      scores += learner.pca.basis->mapping(product(context, learner.pca.axes, weights))
                    .apply(context, block.rows());
      scores.rowwise() -= RowVec(learner.pca.centre * weights);
    }
    strangeness += strangeness_of(context, source, reachability.reaches, whole, scores) /
                   real(length(detector.reachabilities));
  }
  const Vec& quantiles = has_groups ? source.group_quantiles : source.quantiles;
  return Vec::NullaryExpr(rows.count(), [&](Index i) {
    const double share = share_below(quantiles, detector.scale * strangeness(i));
    const bool is_lower = share < detector.constants.novelty;
    return is_lower && breaks(detector.constants, source.encoding, rows, i)
               ? detector.constants.novelty
               : share;
  });
}

}  // namespace tcakit::prediction
