#include "predict/examples.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"

namespace tcakit::prediction {
namespace {

// The sample holds up to this many labelled examples for each landmark, and as many unlabelled.
constexpr Index sampled_per_landmark = 3;

}  // namespace

Examples::Examples(const Context& context, Population& everyone, Index n_landmarks,
                   std::uint64_t seed)
    : Portion(everyone.shape()), population(everyone) {
  const std::vector<Stratum> strata = population.ask(CountStrata());
  add_up(strata);
  Random random(seed);
  const Index places = sampled_per_landmark * std::min(n_landmarks, population_size);
  take_sample(everyone, strata, population.ask(FindPicks{{}, draw_sample(strata, places, random)}));
  landmarks = random_positions(count(), n_landmarks, random);
  find_groups(context, strata, seed);
}

void Examples::add_up(const std::vector<Stratum>& strata) {
  Vec domain_weights = Vec::Zero(n_domains);
  label_weights.setZero(2, classifies ? width : 1);
  for (const Stratum& stratum : strata) {
    population_size += stratum.count;
    domain_weights(stratum.domain) += stratum.weight;
    if (stratum.label < 0) continue;
    population_labelled += stratum.count;
    label_weights(stratum.domain < n_targets ? 1 : 0, stratum.label) += stratum.weight;
  }
  population_weight = domain_weights.sum();
  require(std::isfinite(population_weight), "the sum of sample_weight overflows; scale it down");
  require(domain_weights.minCoeff() > 0, "each domain needs at least one row of positive weight");
  require(label_weights.colwise().sum().minCoeff() > 0,
          "each class or real target needs a labelled row of positive weight");
}

void Examples::take_sample(Population& everyone, const std::vector<Stratum>& strata,
                           const Picked& picked) {
  const std::vector<Index> order =
      picked.order_with_first([](const Picked::Example& example) { return example.label >= 0; });
  const Index size = length(order);
  std::vector<Index> numbers;
  weights.resize(size);
  stands_for = represented_weights(strata, picked)(order);
  for (Index i = 0; i < size; ++i) {
    const Picked::Example& example = picked.examples[order[i]];
    numbers.push_back(example.number);
    domains.push_back(example.domain);
    labels.push_back(example.label);
    weights(i) = example.weight;
    if (example.label >= 0) labelled_numbers.push_back(example.number);
    if (is_target(i)) target_rows.push_back(i);
  }
  if (!classifies) values = picked.values_in(order, width);
  rows = everyone.fetch(numbers);
}

void Examples::find_groups(const Context& context, const std::vector<Stratum>& strata,
                           std::uint64_t seed) {
  grouping.count = label_weights.cols();
  for (const double weight : label_weights.row(0)) grouping.in_source.push_back(weight > 0 ? 1 : 0);
  if (!classifies && n_targets > 0) {
    grouping.cluster(context, population, strata, labelled_numbers, seed);
  }
  for (Index i = 0; i < count(); ++i) groups.push_back(grouping.group_of(*this, i));
  group_weights = population.ask(WeighGroups{{}, grouping});
  group_shares = group_weights.colwise().sum() / group_weights.sum();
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

}  // namespace tcakit::prediction
