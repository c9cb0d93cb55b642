#include "graph/tuning.h"

namespace tcakit {
namespace {

// Missed neighbours cost accuracy: at a recall of 0.98, SSTCA can lose a point on Fashion-MNIST.
constexpr double target_recall = 0.99, poor_recall = 0.9;
// Where only a neighbour's class matters, the search may stop short of that recall once it has this
// many probes and nearly always gets the class right.
constexpr Index probes_for_classes = 16;
constexpr double target_agreement = 0.99, poor_agreement = 0.95;
// Rows that stay poor with the most probes have no structure for cells to use. More work buys
// little there, so they get the modest number.
constexpr Index modest_probes = 36, most_probes = 160;
// A sketch's shortlist holds at most this many times k + 2 candidates.
constexpr Index longest_shortlist = 16;

// Enough cells to hold k points twice.
Index least_probes(Index k) { return 1 + ceil_div(2 * k, CellTree::cell_size); }
// A little over k, as float32 may swap near ties.
Index least_shortlist(Index k) { return k + 1 + k / 8; }
Index raised(Index amount, Index limit) { return std::min(amount + ceil_div(amount, 3), limit); }

}  // namespace

bool Tuning::on_target() const {
  return score.recall >= target_recall ||
         (effort.probes >= probes_for_classes && score.agreement >= target_agreement);
}

bool Tuning::poor() const { return score.recall < poor_recall && score.agreement < poor_agreement; }

Effort most_effort(Index k, bool sketched) {
  return {most_probes + least_probes(k),
          sketched ? longest_shortlist * (k + 2) : least_shortlist(k)};
}

// Each step raises the probes or the shortlist, whichever gains more recall for its cost.
Tuning tune(const Context& context, const ApproximateSearch& search, const RecallTrial& trial) {
  const auto tried = [&](Effort effort) {
    return Tuning{effort, trial.score(search.search(context, trial.queries(), effort))};
  };
  const Effort most = most_effort(search.k(), search.sketched());
  Tuning now = tried({least_probes(search.k()), least_shortlist(search.k())});
  Tuning modest = now;
  const auto gain = [&](const Tuning& next) {
    return (next.score.recall - now.score.recall) /
           (search.cost(next.effort) - search.cost(now.effort));
  };
  while (!now.on_target()) {
    const auto [probes, shortlist] = now.effort;
    std::optional<Tuning> next;
    if (probes < most.probes) next = tried({raised(probes, most.probes), shortlist});
    if (shortlist < most.shortlist) {
      const Tuning longer = tried({probes, raised(shortlist, most.shortlist)});
      if (!next || gain(longer) > gain(*next)) next = longer;
    }
    if (!next) return now.poor() ? modest : now;
    now = *next;
    if (now.effort.probes <= modest_probes) modest = now;
  }
  return now;
}

}  // namespace tcakit
