#include "predict/examples.h"

#include <cmath>

#include "base/check.h"
#include "predict/encoding.h"

namespace tcakit::prediction {

Examples::Examples(Population& everyone, const std::vector<Stratum>& strata, Index places,
                   std::uint64_t seed)
    : Portion(everyone.shape()), population(everyone), has_domain(n_domains) {
  label_weights = label_counts = RowVec::Zero(classifies ? width : 1);
  double total = 0;
  for (const Stratum& stratum : strata) {
    has_domain[stratum.domain] = 1;
    total += stratum.weight;
    if (stratum.label < 0) continue;
    population_labelled += stratum.count;
    label_weights(stratum.label) += stratum.weight;
    label_counts(stratum.label) += real(stratum.count);
  }
  require(std::isfinite(total), "the sum of sample_weight overflows; scale it down");
  require(total > 0, "each domain needs at least one row of positive weight");

  Random random(seed);
  const Picked picked = population.ask(FindPicks{{}, draw_sample(strata, places, random)});
  const std::vector<Index> order =
      picked.order_with_first([](const Picked::Example& example) { return example.label >= 0; });
  std::vector<Index> numbers;
  weights.resize(length(order));
  stands_for = represented_weights(strata, picked)(order);
  for (Index i = 0; i < count(); ++i) {
    const Picked::Example& example = picked.examples[order[i]];
    numbers.push_back(example.number);
    domains.push_back(example.domain);
    labels.push_back(example.label);
    weights(i) = example.weight;
    if (example.label >= 0) labelled_numbers.push_back(example.number);
  }
  if (!classifies) values = picked.values_in(order, width);
  rows = everyone.fetch(numbers);
}

Mat Examples::responses() const { return Portion::responses(positions(labelled())); }

}  // namespace tcakit::prediction
