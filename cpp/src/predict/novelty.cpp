#include "predict/novelty.h"

#include <algorithm>
#include <cmath>

#include "graph/neighbors.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

// A stored model is read by these two: the neighbours in a distance, and its quantiles' number.
constexpr Index near = 5, most_quantiles = 500;
// A held-out row searches so many landmarks, since some of the nearest are made of it.
constexpr Index searched_landmarks = 12;

Rows landmarks_of(const Source& source) {
  return source.learners.back().view.basis->landmarks().rows();
}

double distance_at(const Neighbors& neighbors, Index row, Index k) {
  return std::sqrt(neighbors.squared_distances[row * neighbors.k + k]);
}

// Each landmark's mean distance from its nearest rows, but for the first `skipped`.
Vec reaches_of(const Context& context, const Source& source, const Rows& rows, Index skipped) {
  const Neighbors nearest =
      neighbors_among(context, landmarks_of(source), rows, std::min(near + skipped, rows.count()));
  skipped = std::min(skipped, nearest.k - 1);
  Vec reaches = Vec::Zero(landmarks_of(source).count());
  for (Index j = 0; j < reaches.size(); ++j) {
    for (Index k = skipped; k < nearest.k; ++k) reaches(j) += distance_at(nearest, j, k);
  }
  return reaches / real(nearest.k - skipped);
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

// A row is strange if it is remote, and if no class claims it.
Vec strangeness_of(const Context& context, const Source& source, const Vec& reaches,
                   const Block& block, const Mat& scores) {
  const Rows landmarks = landmarks_of(source);
  const Neighbors found =
      neighbors_among(context, block.rows(), landmarks, std::min(near, landmarks.count()));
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

// A mixture that holds a part p of a row would be 1 / (1 − p) times as far from it without it.
Vec held_out_remoteness(const Context& context, const Source& source, const Lesson& lesson) {
  const Rows rows = lesson.block().rows(), landmarks = landmarks_of(source);
  const Neighbors found =
      neighbors_among(context, rows, landmarks, std::min(searched_landmarks, landmarks.count()));
  Vec values(rows.count());
  for (Index i = 0; i < rows.count(); ++i) {
    std::vector<std::pair<double, Index>> nearest;
    const Index original = lesson.originals()[i];
    for (Index k = 0; k < found.k; ++k) {
      const Index landmark = found.indices[i * found.k + k];
      const std::vector<Entry>& parts = lesson.recipes()[landmark];
      if (parts[0].column == original) continue;
      double rest = 1;
      for (const Entry& part : parts) rest -= part.column == original ? part.value : 0;
      nearest.emplace_back(distance_at(found, i, k) / rest, landmark);
    }
    std::sort(nearest.begin(), nearest.end());
    values(i) = remoteness(source, source.reaches, nearest);
  }
  return values;
}

// Each row's mean of the values of its neighbours.
Vec among_neighbors(const Job& job, const Block& block, const Vec& values) {
  const auto k = static_cast<Index>(
      std::min(job.tuning.group_rows, real(values.size()) / job.tuning.rows_per_neighbor + 1));
  const Neighbors nearest = neighbors_within(job.context, block.rows(), k);
  Vec means = Vec::Zero(values.size());
  for (Index e = 0; e < length(nearest.indices); ++e) means(e / k) += values(nearest.indices[e]);
  return means / real(k);
}

// Entry k of m has the share (k + ½) / m of the weight below it.
Vec quantiles_of(const Vec& values, const Vec& weights) {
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

double spread_of(const Vec& values, const Vec& weights) {
  const double mean = weights.dot(values) / weights.sum();
  return std::sqrt(weights.dot((values.array() - mean).square().matrix()) / weights.sum());
}

// A class that has moved is strange as a whole, but an unknown group is stranger than the other
// rows that get its class. The doubt rises with that excess. `strangeness` is that around each row.
Head doubt_for(const Sight& sight, const std::vector<Index>& classes, Vec strangeness,
               double amount) {
  const Target& target = sight.target();
  const Tuning& tuning = target.job.tuning;
  const Vec& usual = target.source.group_quantiles;
  std::vector<std::vector<Index>> members(target.outputs.size());
  for (Index i = 0; i < length(classes); ++i) members[classes[i]].push_back(i);
  for (const std::vector<Index>& rows : members) {
    if (rows.empty()) continue;
    const double ordinary =
        quantile_at(quantiles_of(strangeness(rows), target.weights(rows)), tuning.class_level);
    strangeness(rows).array() -=
        tuning.class_allowance * std::max(ordinary - quantile_at(usual, tuning.class_level), 0.0);
  }
  const double high = quantile_at(usual, tuning.doubted_share);
  const double span = tuning.doubt_span * (high - quantile_at(usual, 0.5)) + epsilon;
  const Vec doubts = amount * ((strangeness.array() - high) / span).max(0.0).min(1.0);
  if (target.weights.dot(doubts) < tuning.least_part) return {};
  // The regression's small errors must leave the other rows alone.
  const double stretch = 1 / (1 - 2 * tuning.doubt_margin);
  Head doubt = sight.head(stretch * sight.regression(doubts, tuning.group_ridge));
  doubt.intercept.array() -= stretch * tuning.doubt_margin;
  return doubt;
}

// Rows that the target's labels vouch for are known, and so is the rest of their class.
Vec known_excess(const Target& target, const std::vector<Index>& classes, const Vec& excess) {
  RowVec of_class = excess.head(target.responses.rows()).transpose() * target.responses;
  of_class = of_class.cwiseQuotient(target.responses.colwise().sum().cwiseMax(1)).cwiseMax(0);
  return of_class(classes);
}

// A wild cell makes a row strange, unless the source often had gaps in its column.
Frame with_wild_cells(const Encoding& encoding, Frame frame) {
  for (Index j = 0; j < encoding.count(); ++j) {
    const auto is_gap = [&](Index k) {
      return k >= 0 && k < encoding.count() && encoding.features[k].level == Feature::gap &&
             encoding.features[k].column == encoding.features[j].column;
    };
    if (is_gap(j - 1) || is_gap(j) || is_gap(j + 1)) continue;
    frame.lowest(j) = -HUGE_VAL;
    frame.highest(j) = HUGE_VAL;
  }
  return frame;
}

}  // namespace

void learn_strangeness(const Job& job, const Lesson& lesson, const Mat& held_out,
                       const Vec& weights, Source& source) {
  job.context.enter("novelty");
  const Tuning& tuning = job.tuning;
  // A landmark's nearest rows are those that it is mixed from.
  source.reaches = reaches_of(job.context, source, lesson.block().rows(), 3);
  source.least_distance = tuning.least_reach * source.reaches.mean() + 1e-150;
  Vec strangeness = held_out_remoteness(job.context, source, lesson);
  if (source.classifies) {
    const Vec scores = held_out.rowwise().maxCoeff();
    source.score_weight = tuning.score_strangeness * spread_of(strangeness, weights) /
                          (spread_of(scores, weights) + tuning.least_score_spread);
    strangeness -= source.score_weight * scores;
  }
  source.quantiles = quantiles_of(strangeness, weights);
  source.group_quantiles = quantiles_of(
      strangeness + tuning.group_weight * among_neighbors(job, lesson.block(), strangeness),
      weights);
}

Watch source_watch(const Source& source, std::shared_ptr<const Frame> frame) {
  return {{{std::move(frame), source.reaches}}, {}, {}};
}

Watch target_watch(const Sight& sight, const std::vector<Glance>& glances,
                   const std::vector<Index>& classes, double amount) {
  const Target& target = sight.target();
  const Source& source = target.source;
  const Job& job = target.job;
  const Tuning& tuning = job.tuning;
  const Index rows = target.examples.count();
  if (real(rows) < tuning.fewest_watched_rows) return source_watch(source, glances.back().frame);
  job.context.enter("novelty");
  Watch watch;
  Vec own = Vec::Zero(rows);
  for (const Glance& glance : glances) {
    Vec reaches = reaches_of(job.context, source, glance.block.rows(), 0);
    own += strangeness_of(job.context, source, reaches, glance.block, glance.source_scores) /
           real(length(glances));
    watch.lookouts.push_back({glance.frame, std::move(reaches)});
  }
  const Vec around = among_neighbors(job, glances.back().block, own);
  const Vec whole = own + tuning.group_weight * around;
  // A shift makes rows stranger, and some more than others. So the target's more ordinary rows are
  // given the level and the spread of the source's.
  const Vec& usual = source.group_quantiles;
  const Vec found = quantiles_of(whole, target.weights);
  const auto width = [&](const Vec& quantiles) {
    return quantile_at(quantiles, tuning.ordinary_share) - quantiles(quantiles.size() / 20) +
           epsilon;
  };
  watch.scale = std::clamp(width(usual) / width(found), tuning.least_scale, 1.0);
  const double level = tuning.ordinary_share * 2 / 3;
  const double shift = quantile_at(found, level) - quantile_at(usual, level) / watch.scale;
  Vec offsets = Vec::Constant(rows, shift);
  if (source.classifies && target.responses.rows() > 0) {
    offsets += known_excess(target, classes,
                            whole.array() - shift - quantile_at(usual, 0.5) / watch.scale);
  }

  watch.groups =
      sight.head(sight.regression(tuning.group_weight * around - offsets, tuning.group_ridge));
  if (!source.classifies) return watch;
  // Doubt undoes a pull, so a model that was not adapted has none. It takes no scale, which a large
  // unknown group would lower.
  const double unscaled = quantile_at(usual, level) * (1 - 1 / watch.scale);
  watch.doubt = doubt_for(
      sight, classes, ((1 + tuning.group_weight) * around - offsets).array() + unscaled, amount);
  return watch;
}

Vec novelty_of(const Context& context, const Source& source, const Watch& watch, const Rows& rows) {
  const bool has_groups = !watch.groups.terms.empty();
  Vec strangeness = has_groups ? Vec(watch.groups.scores(context, source.encoding, rows).col(0))
                               : Vec::Zero(rows.count());
  for (const Lookout& lookout : watch.lookouts) {
    const Block block(context, source.encoding, with_wild_cells(source.encoding, *lookout.frame),
                      rows);
    Mat scores = source.mean_response.replicate(rows.count(), 1);
    for (Index v = 0; source.classifies && v < length(source.learners); ++v) {
      const Learner& learner = source.learners[v];
      const Mat weights = learner.part * learner.weights();
      scores += learner.view.basis->mapping(product(context, learner.view.axes, weights))
                    .apply(context, block.rows());
      scores.rowwise() -= RowVec(learner.view.centre * weights);
    }
    strangeness += strangeness_of(context, source, lookout.reaches, block, scores) /
                   real(length(watch.lookouts));
  }
  const Vec& quantiles = has_groups ? source.group_quantiles : source.quantiles;
  return strangeness.unaryExpr(
      [&](double value) { return share_below(quantiles, watch.scale * value); });
}

}  // namespace tcakit::prediction
