#include "population/strata.h"

#include <unordered_map>

namespace tcakit {
namespace {

using DomainAndLabel = std::pair<std::int32_t, std::int32_t>;

DomainAndLabel stratum_of(const Portion& portion, Index i, Strata strata) {
  return {strata.by_domain ? portion.domains[i] : 0, strata.by_label ? portion.labels[i] : 0};
}

// A stratum over all portions.
struct WholeStratum {
  Index count = 0;
  std::vector<Stratum> parts;
};

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// Those with labels or those without, smallest first.
std::vector<WholeStratum> whole_strata(const std::vector<Stratum>& strata, bool labelled) {
  std::map<DomainAndLabel, WholeStratum> wholes;
  for (const Stratum& part : strata) {
    if ((part.label >= 0) != labelled) continue;
    WholeStratum& whole = wholes[{part.domain, part.label}];
    whole.count += part.count;
    whole.parts.push_back(part);
  }
  std::multimap<Index, const WholeStratum*> by_size;
  for (const auto& [key, whole] : wholes) by_size.emplace(whole.count, &whole);
  std::vector<WholeStratum> sorted;
  sorted.reserve(by_size.size());
  for (const auto& [count, whole] : by_size) sorted.push_back(*whole);
  return sorted;
}

void add_picks(const WholeStratum& whole, const std::vector<Index>& positions,
               std::vector<Pick>& picks) {
  auto part = whole.parts.begin();
  Index before = 0;
  for (const Index position : positions) {
    while (position >= before + part->count) before += part++->count;
    picks.push_back({part->portion, part->domain, part->label, position - before});
  }
}

}  // namespace

std::vector<Stratum> CountStrata::answer(const Context& context, const Portion& portion) const {
  std::map<DomainAndLabel, std::pair<Index, double>> totals;
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    auto& [count, weight] = totals[stratum_of(portion, i, strata)];
    count += 1;
    weight += portion.weights(i);
  }
  std::vector<Stratum> found;
  found.reserve(totals.size());
  for (const auto& [key, total] : totals) {
    found.push_back({portion.first, key.first, key.second, total.first, total.second});
  }
  return found;
}

void CountStrata::join(Answer& total, const Answer& later) { append(total, later); }

std::vector<Index> Picked::order_with_first(
    const std::function<bool(const Example&)>& passes) const {
  std::vector<Index> order = positions(length(examples));
  std::stable_partition(order.begin(), order.end(), [&](Index k) { return passes(examples[k]); });
  return order;
}

Mat Picked::values_in(const std::vector<Index>& order, Index width) const {
  return Eigen::Map<const Mat>(values.data(), length(examples), width)(order, all);
}

Picked FindPicks::answer(const Context& context, const Portion& portion) const {
  struct Wanted {
    Index seen = 0;
    std::vector<Index> wanted;  // last first
  };
  std::map<DomainAndLabel, Wanted> searches;
  for (auto pick = picks.rbegin(); pick != picks.rend(); ++pick) {
    if (pick->portion != portion.first) continue;
    searches[{pick->domain, pick->label}].wanted.push_back(pick->position);
  }
  Picked found;
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    Wanted& search = searches[stratum_of(portion, i, strata)];
    if (search.wanted.empty() || search.wanted.back() != search.seen++) continue;
    search.wanted.pop_back();
    found.examples.push_back({portion.first + i, portion.domains[i], portion.labels[i],
                              portion.weights(i), portion.first + portion.rows.place(i)});
    for (Index j = 0; j < portion.values.cols(); ++j) found.values.push_back(portion.values(i, j));
  }
  return found;
}

void FindPicks::join(Picked& total, const Picked& later) {
  append(total.examples, later.examples);
  append(total.values, later.values);
}

Picked pick_examples(
    const Population& population, Strata strata,
    const std::function<std::vector<DomainRow>(const std::vector<Index>&)>& choose) {
  const Shape& shape = population.shape();
  const Index labels = strata.by_label ? shape.width + 1 : 1;
  std::vector<WholeStratum> wholes((strata.by_domain ? shape.n_domains : 1) * labels);
  std::vector<Index> sizes(wholes.size());
  for (const Stratum& part : population.ask(CountStrata{{}, strata})) {
    const Index place = part.domain * labels + (strata.by_label ? part.label + 1 : 0);
    wholes.at(place).parts.push_back(part);
    sizes[place] += part.count;
  }
  std::vector<Pick> picks;
  for (const DomainRow& row : choose(sizes)) add_picks(wholes[row.domain], {row.position}, picks);
  return population.ask(FindPicks{{}, picks, strata});
}

// The first steps of a Fisher–Yates shuffle, on a list of which only the moved entries are held.
std::vector<Index> random_positions(Index size, Index count, Random& random) {
  std::vector<Index> positions(std::min(size, count));
  std::iota(positions.begin(), positions.end(), 0);
  if (count >= size) return positions;
  std::unordered_map<Index, Index> moved;
  for (Index k = 0; k < count; ++k) {
    const Index other = k + random.below(size - k);
    std::swap(positions[k],
              other < count ? positions[other] : moved.try_emplace(other, other).first->second);
  }
  std::sort(positions.begin(), positions.end());
  return positions;
}

std::vector<Pick> draw_sample(const std::vector<Stratum>& strata, Index places, Random& random) {
  std::vector<Pick> picks;
  for (const bool labelled : {true, false}) {
    const std::vector<WholeStratum> wholes = whole_strata(strata, labelled);
    Index left = places;
    Index waiting = length(wholes);
    for (const WholeStratum& whole : wholes) {
      const std::vector<Index> positions =
          random_positions(whole.count, std::max<Index>(left / waiting--, 1), random);
      left -= length(positions);
      add_picks(whole, positions, picks);
    }
  }
  return picks;
}

Vec represented_weights(const std::vector<Stratum>& strata, const Picked& picked) {
  struct Totals {
    double whole = 0, picked = 0;
  };
  std::map<DomainAndLabel, Totals> totals;
  for (const Stratum& part : strata) totals[{part.domain, part.label}].whole += part.weight;
  for (const auto& one : picked.examples) totals[{one.domain, one.label}].picked += one.weight;
  Vec weights(length(picked.examples));
  for (Index k = 0; k < weights.size(); ++k) {
    const Picked::Example& one = picked.examples[k];
    const Totals& own = totals[{one.domain, one.label}];
    weights(k) = own.whole / own.picked * one.weight;
  }
  return weights;
}

}  // namespace tcakit
