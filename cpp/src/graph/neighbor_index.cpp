#include "graph/neighbor_index.h"

#include "base/input.h"
#include "graph/approximate.h"
#include "graph/neighbors.h"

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

// The effort has a limit that does not depend on the number of rows, so the time stays linear.
Effort most_effort(Index k, bool sketched) {
  return {most_probes + least_probes(k),
          sketched ? longest_shortlist * (k + 2) : least_shortlist(k)};
}

}  // namespace

// An approximate search, with the least effort at which it does well on a trial.
struct TunedSearch {
  std::unique_ptr<ApproximateSearch> search;
  Effort effort;
  Score score;
};

namespace {

struct Tried {
  Effort effort;
  Score score;

  bool on_target() const {
    return score.recall >= target_recall ||
           (effort.probes >= probes_for_classes && score.agreement >= target_agreement);
  }
};

// Whether so much is missed that the user should hear of it.
bool is_poor(Score score) { return score.recall < poor_recall && score.agreement < poor_agreement; }

// Each step raises the probes or the shortlist, whichever gains more recall for its cost.
Tried tune(const Context& context, const ApproximateSearch& search, const RecallTrial& trial) {
  const auto tried = [&](Effort effort) {
    return Tried{effort, trial.score(search.search(context, trial.queries(), effort))};
  };
  const Effort most = most_effort(search.k(), search.sketched());
  Tried now = tried({least_probes(search.k()), least_shortlist(search.k())});
  Tried modest = now;
  const auto gain = [&](const Tried& next) {
    return (next.score.recall - now.score.recall) /
           (search.cost(next.effort) - search.cost(now.effort));
  };
  while (!now.on_target()) {
    const auto [probes, shortlist] = now.effort;
    std::optional<Tried> next;
    if (probes < most.probes) next = tried({raised(probes, most.probes), shortlist});
    if (shortlist < most.shortlist) {
      const Tried longer = tried({probes, raised(shortlist, most.shortlist)});
      if (!next || gain(longer) > gain(*next)) next = longer;
    }
    if (!next) return is_poor(now.score) ? modest : now;
    now = *next;
    if (now.effort.probes <= modest_probes) modest = now;
  }
  return now;
}

// Up to so many references the exact search is about as fast. It skips the zeros of sparse rows.
constexpr Index few_references = 8192, few_sparse_references = 32768;
constexpr Index references_per_neighbor = 64;
// Up to so many it costs little more than the most effort, and replaces a search that falls short.
constexpr Index affordable_references = 50000;
constexpr Index rows_per_poll = 4096;

// About 1,280 neighbours in all give the recall a standard error of under 0.01.
Index trial_size(Index k) {
  constexpr Index neighbors = 1280, least = 128, most = 512;
  return std::clamp(neighbors / k, least, most);
}

bool approximates(const Rows& references, Index k, SearchOptions search) {
  const Index few = mostly_zero(references) ? few_sparse_references : few_references;
  return search.approximate && references.count() < Shortlists::none &&
         references.count() > std::max(few, references_per_neighbor * k);
}

// Whether to sketch the references, in the order in which the ways are tried.
std::vector<bool> sketch_choices(const Rows& references) {
  if (!Sketch::pays(references.cols())) return {false};
  if (references.sparse()) return {true};  // the cells would otherwise hold them dense
  return {true, false};
}

// Null if the exact search is the better one after all.
std::unique_ptr<TunedSearch> tuned_search(const Context& context, const Rows& references, Index k,
                                          const RecallTrial& trial, std::uint64_t seed) {
  auto tuned = std::make_unique<TunedSearch>();
  for (const bool sketched : sketch_choices(references)) {
    tuned->search.reset();
    tuned->search =
        std::make_unique<ApproximateSearch>(context, references, k, sketched, trial, seed);
    const Tried best = tune(context, *tuned->search, trial);
    tuned->effort = best.effort;
    tuned->score = best.score;
    if (best.on_target()) break;
    if (references.count() <= affordable_references) return nullptr;
  }
  return tuned;
}

double approximate_bytes(const Rows& references, Index k, int threads) {
  double most = references.count() <= affordable_references ? neighbor_bytes(references) : 0;
  for (const bool sketched : sketch_choices(references)) {
    const double per_thread =
        RecallTrial::bytes(references, trial_size(k), k + 1) +
        ApproximateSearch::bytes_per_thread(references, sketched, most_effort(k + 1, sketched));
    most = std::max(most, ApproximateSearch::bytes(references, sketched) + threads * per_thread);
  }
  return most;
}

void warn_of_recall(const Context& context, double recall) {
  context.warn(Warning::Kind::data,
               text("the approximate search found about ", std::lround(100 * recall),
                    "% of the true nearest neighbours, as the rows spread in too many directions; "
                    "neighbor_search='exact' finds all, in quadratic time"));
}

// Where row i found row j, it offers i to j's list too.
void offer_in_return(const Context& context, Neighbors& neighbors) {
  const Index k = neighbors.k;
  for (Index i = 0; i * k < length(neighbors.indices); ++i) {
    if (i % rows_per_poll == 0) context.poll();
    for (Index e = i * k; e < (i + 1) * k; ++e) {
      const double distance = neighbors.squared_distances[e];
      Index* const indices = &neighbors.indices[neighbors.indices[e] * k];
      double* const distances = &neighbors.squared_distances[neighbors.indices[e] * k];
      if (distance >= distances[k - 1] || std::count(indices, indices + k, i) > 0) continue;
      Index place = k - 1;
      for (; place > 0 && distance < distances[place - 1]; --place) {
        indices[place] = indices[place - 1];
        distances[place] = distances[place - 1];
      }
      indices[place] = i;
      distances[place] = distance;
    }
  }
}

Neighbors lists_of(const Neighbors& neighbors, const std::vector<Index>& rows) {
  Neighbors some{neighbors.k, {}, {}};
  for (const Index row : rows) {
    for (Index e = row * some.k; e < (row + 1) * some.k; ++e) {
      some.indices.push_back(neighbors.indices[e]);
      some.squared_distances.push_back(neighbors.squared_distances[e]);
    }
  }
  return some;
}

// Each row is its own nearest reference, so one more is searched for.
std::optional<Neighbors> approximate_within(const Context& context, const Rows& rows, Index k,
                                            std::uint64_t seed) {
  const std::vector<Index> tried = trial_rows(rows.count(), k, seed);
  const RecallTrial trial(context, rows.select(tried), rows, k + 1, tried, {});
  const auto tuned = tuned_search(context, rows, k + 1, trial, seed);
  if (!tuned) return std::nullopt;
  Neighbors neighbors = tuned->search->search_own(context, tuned->effort);
  drop_selves(neighbors);
  offer_in_return(context, neighbors);
  const Score reached = trial.score(lists_of(neighbors, tried));
  neighbors.recall = reached.recall;
  if (is_poor(reached)) warn_of_recall(context, reached.recall);
  return neighbors;
}

}  // namespace

SearchOptions search_for(const Options& options) {
  return {options.neighbor_search == NeighborSearch::approximate ||
              (options.neighbor_search == NeighborSearch::automatic && options.n_landmarks),
          options.seed};
}

std::vector<Index> trial_rows(Index n_queries, Index k, std::uint64_t seed) {
  return spread_sample(n_queries, trial_size(k), seed);
}

NeighborIndex::NeighborIndex(const Context& context, const Rows& references, const Rows& trial,
                             Index k, SearchOptions search, Span<std::int32_t> classes)
    : references_(references), k_(k) {
  // A short trial holds all the queries, and would itself be their exact search.
  if (!approximates(references, k, search) || trial.count() < trial_size(k)) return;
  tuned_ = tuned_search(context, references, k,
                        RecallTrial(context, trial, references, k, {}, classes), search.seed);
}

Neighbors NeighborIndex::search(const Context& context, const Rows& queries) const {
  if (!tuned_) return neighbors_among(context, queries, references_, k_);
  Neighbors neighbors = tuned_->search->search(context, queries, tuned_->effort);
  neighbors.recall = recall();
  return neighbors;
}

std::optional<double> NeighborIndex::recall() const {
  return tuned_ ? std::optional(tuned_->score.recall) : std::nullopt;
}

bool NeighborIndex::warn_if_poor(const Context& context) const {
  if (!tuned_ || !is_poor(tuned_->score)) return false;
  warn_of_recall(context, tuned_->score.recall);
  return true;
}

double NeighborIndex::bytes(Index references, Index cols, Index k, int threads) {
  const Rows shape(MatrixView(static_cast<const double*>(nullptr), references, cols));
  return search_bytes(shape, k, {true}, threads);
}

Neighbors search_within(const Context& context, const Rows& rows, Index k, SearchOptions search) {
  if (approximates(rows, k, search)) {
    std::optional<Neighbors> found = approximate_within(context, rows, k, search.seed);
    if (found) return std::move(*found);
  }
  if (!search.approximate && rows.count() >= forecast_rows) {
    warn_if_long(context, seconds_for_neighbors(context, rows),
                 text("the exact neighbour graph of ", rows.count(), " rows"),
                 "; set neighbor_search='approximate' for linear time, give graph=, or set "
                 "graph_weight=0");
  }
  return neighbors_within(context, rows, k);
}

bool surely_approximates(const Rows& rows, Index k, SearchOptions search) {
  return approximates(rows, k, search) && rows.count() > affordable_references;
}

double search_bytes(const Rows& rows, Index k, SearchOptions search, int threads) {
  return approximates(rows, k, search) ? approximate_bytes(rows, k, threads) : neighbor_bytes(rows);
}

Neighbors nearest_neighbors(const MatrixView& X, Index n_neighbors, const Runtime& runtime,
                            NeighborSearch search, std::uint64_t seed) {
  const Context context(runtime);
  context.enter("graph");
  require(search <= NeighborSearch::approximate, "the neighbor_search is unknown");
  check_matrix(context, X, "X");
  check_neighbor_count(n_neighbors, X.rows);
  if (search != NeighborSearch::approximate) return neighbors_within(context, Rows(X), n_neighbors);
  return search_within(context, Rows(X), n_neighbors, {true, seed});
}

}  // namespace tcakit
