#pragma once

// The search for neighbours in time linear in the rows. docs/routes.md has the method.

#include "base/rows.h"
#include "tcakit/pairwise.h"

namespace tcakit {

struct SearchOptions {
  bool approximate = false;  // small input is searched exactly even so
  std::uint64_t seed = 0;
};

SearchOptions search_for(const Options& options);

// The positions, in increasing order, of the queries on which an index tries its effort.
std::vector<Index> trial_rows(Index n_queries, Index k, std::uint64_t seed);

struct TunedSearch;

// References that are indexed once, for any number of queries.
class NeighborIndex {
 public:
  // `trial` holds the queries at trial_rows. The references' memory must outlive the index. Their
  // `classes` say that only a neighbour's class matters, which may take less effort.
  NeighborIndex(const Context& context, const Rows& references, const Rows& trial, Index k,
                SearchOptions search, Span<std::int32_t> classes = {});

  // Each query's k nearest references. A row's answer depends on neither the other queries nor the
  // threads, and threads may share an index.
  Neighbors search(const Context& context, const Rows& queries) const;

  // The share of the trial's true neighbours that it finds. Unset if it is exact.
  std::optional<double> recall() const;
  // Warns if it misses too much, and says whether it did.
  bool warn_if_poor(const Context& context) const;

  // For dense references, with the work of a search but not its result.
  static double bytes(Index references, Index cols, Index k, int threads = 1);

 private:
  Rows references_;
  Index k_;
  std::shared_ptr<const TunedSearch> tuned_;  // null if the search is exact
};

// Each row's k nearest among the other rows, with the recall if that was approximate. Warns if the
// search will be long, or has missed too much.
Neighbors search_within(const Context& context, const Rows& rows, Index k, SearchOptions search);

// Whether that search will be approximate however badly it does.
bool surely_approximates(const Rows& rows, Index k, SearchOptions search);

// The memory of that search beside its lists of neighbours.
double search_bytes(const Rows& rows, Index k, SearchOptions search, int threads);

}  // namespace tcakit
