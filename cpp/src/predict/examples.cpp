#include "predict/examples.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/check.h"
#include "base/random.h"
#include "graph/kmeans.h"
#include "predict/distinct.h"

namespace tcakit::prediction {
namespace {

// The sample holds up to this many labelled examples for each landmark, and as many unlabelled.
constexpr Index sampled_per_landmark = 3;
// Real targets are clustered so that a group has rows enough for a mean.
constexpr Index rows_per_group = 15, fewest_groups = 3, most_groups = 20;

// The examples of one domain that have one class, or that have no label.
using Strata = std::map<std::pair<std::int32_t, std::int32_t>, std::vector<Index>>;

void keep_at_random(std::vector<Index>& items, Index count, Random& random) {
  if (count >= length(items)) return;
  for (Index k = 0; k < count; ++k) std::swap(items[k], items[k + random.below(length(items) - k)]);
  items.resize(count);
  std::sort(items.begin(), items.end());
}

// The strata share `places` equally, and one that needs fewer passes the rest on. So a rare class
// or a small domain is kept whole. Sets the weight that each drawn example stands for.
void draw(const Strata& strata, Index places, const std::vector<double>& weights, Random& random,
          std::vector<double>& stands_for) {
  std::vector<const std::vector<Index>*> by_size;
  for (const auto& stratum : strata) by_size.push_back(&stratum.second);
  std::stable_sort(by_size.begin(), by_size.end(),
                   [](const auto* a, const auto* b) { return a->size() < b->size(); });
  const auto weight_of = [&](const std::vector<Index>& members) {
    double total = 0;
    for (const Index i : members) total += weights[i];
    return total;
  };
  Index waiting = length(by_size);
  for (const std::vector<Index>* members : by_size) {
    std::vector<Index> drawn = *members;
    keep_at_random(drawn, std::max<Index>(places / waiting--, 1), random);
    places -= length(drawn);
    const double factor = weight_of(*members) / weight_of(drawn);
    for (const Index i : drawn) stands_for[i] = factor * weights[i];
  }
}

std::vector<double> draw_sample(TrainingSet& set, const DistinctRows& distinct, Index places,
                                Random& random) {
  Strata labelled;
  Strata unlabelled;
  for (Index i = 0; i < length(distinct.places); ++i) {
    const std::int32_t label = set.labels().codes[distinct.places[i]];
    (label >= 0 ? labelled : unlabelled)[{set.domains().codes[distinct.places[i]], label}]
        .push_back(i);
  }
  std::vector<double> stands_for(distinct.places.size());
  draw(labelled, places, distinct.weights, random, stands_for);
  draw(unlabelled, places, distinct.weights, random, stands_for);
  return stands_for;
}

void assign_groups(const Context& context, Examples& examples, std::uint64_t seed) {
  std::vector<bool> in_source(examples.width);
  for (Index i = 0; i < examples.count(); ++i) {
    if (examples.labels[i] >= 0 && !examples.is_target(i)) in_source[examples.labels[i]] = true;
  }
  std::vector<Index> reference;
  std::vector<double> weights;
  examples.groups.assign(examples.count(), -1);
  for (Index i = 0; i < examples.count(); ++i) {
    const std::int32_t label = examples.labels[i];
    if (label < 0 || (examples.is_target(i) && in_source[label])) continue;
    examples.groups[i] = label;
    reference.push_back(i);
    weights.push_back(examples.weights(i));
  }
  if (!examples.classifies() && examples.n_targets > 0) {
    const Index wanted = std::clamp(length(reference) / rows_per_group, fewest_groups, most_groups);
    const Clusters clusters = kmeans(context, examples.values(reference, all),
                                     std::min(wanted, length(reference)), weights, seed);
    for (Index k = 0; k < length(reference); ++k) {
      examples.groups[reference[k]] = static_cast<std::int32_t>(clusters.members[k]);
    }
  }
  Vec& shares = examples.group_shares;
  shares.setZero(*std::max_element(examples.groups.begin(), examples.groups.end()) + 1);
  for (const Index i : reference) shares(examples.groups[i]) += examples.weights(i);
  shares /= shares.sum();
}

}  // namespace

Examples::Examples(const Context& context, TrainingSet& set, Index n_landmarks, std::uint64_t seed)
    : rows(set.rows()),
      width(set.labels().width),
      n_domains(set.domains().count),
      n_targets(set.domains().targets) {
  const Labels& given = set.labels();
  const DistinctRows distinct = distinct_rows(context, set);
  Random random(seed);
  const std::vector<double> drawn =
      draw_sample(set, distinct, sampled_per_landmark * n_landmarks, random);

  std::vector<Index> order;
  const auto append = [&](bool in_sample, bool labelled) {
    const Index before = length(order);
    for (Index i = 0; i < length(drawn); ++i) {
      if ((drawn[i] > 0) == in_sample && (given.codes[distinct.places[i]] >= 0) == labelled) {
        order.push_back(i);
      }
    }
    return length(order) - before;
  };
  sampled_labelled = append(true, true);
  sampled = sampled_labelled + append(true, false);
  other_labelled = append(false, true);
  append(false, false);

  std::vector<Index> places;
  weights.resize(length(order));
  stands_for.resize(sampled);
  for (Index k = 0; k < length(order); ++k) {
    places.push_back(distinct.places[order[k]]);
    weights(k) = distinct.weights[order[k]];
    domains.push_back(set.domains().codes[places[k]]);
    labels.push_back(given.codes[places[k]]);
    if (k < sampled) stands_for(k) = drawn[order[k]];
    if (k < sampled && is_target(k)) target_rows.push_back(k);
  }
  require(std::isfinite(weights.sum()), "the sum of sample_weight overflows; scale it down");
  if (given.real()) values = given.values(places, all);
  if (!set.kept().empty()) {
    for (Index& place : places) place = set.kept()[place];
  }
  rows = Rows(set.data().X).select_owned(std::move(places));

  landmarks.resize(sampled);
  std::iota(landmarks.begin(), landmarks.end(), 0);
  keep_at_random(landmarks, n_landmarks, random);
  assign_groups(context, *this, seed);
}

Index Examples::sample_bound(TrainingSet& set, Index n_landmarks) {
  const Labels& given = set.labels();
  const Index places = sampled_per_landmark * n_landmarks;
  const Index unlabelled = std::count(given.codes.begin(), given.codes.end(), -1);
  const Index strata = set.domains().count * (given.real() ? 1 : given.width);
  // Every stratum gets a place, even when they have run out.
  return std::min(set.rows().count() - unlabelled, places + strata) +
         std::min(unlabelled, places + set.domains().count);
}

Index Examples::group_bound(TrainingSet& set) {
  return set.labels().real() ? most_groups : set.labels().width;
}

// A row has about a dozen numbers in lists, which may be twice as long while they grow.
double Examples::bytes(TrainingSet& set) {
  return 160 * real(set.rows().count()) + 24 * real(set.labels().values.size());
}

Mat Examples::responses(Index first, Index size) const {
  if (!classifies()) return values.middleRows(first, size);
  Mat indicators = Mat::Zero(size, width);
  for (Index i = 0; i < size; ++i) indicators(i, labels[first + i]) = 1;
  return indicators;
}

}  // namespace tcakit::prediction
