#include "graph/candidates.h"

#include <cmath>

#include "base/parallel.h"

namespace tcakit {

CandidateLists::CandidateLists(const Context& context, const Rows& queries, const Rows& references,
                               Index k)
    : queries_(queries),
      references_(references),
      k_(k),
      lists_(queries.count() * k, Candidate{HUGE_VAL, 0, -1}),
      limits_(round_up(queries.count(), simd::tile_size), -HUGE_VAL),
      scratch_(context.threads()) {
  std::fill_n(limits_.begin(), queries.count(), HUGE_VAL);
}

void CandidateLists::make_exact(Index query, Candidate& candidate, int worker) {
  if (candidate.slack == 0) return;
  Scratch& scratch = scratch_[worker];
  // Both forms add each column to the same partial sum, so that they break near ties alike.
  constexpr Index lanes = 8;
  Eigen::Array<double, lanes, 1> sums = Eigen::Array<double, lanes, 1>::Zero();
  if (queries_.sparse()) {
    queries_.read(query, scratch.x_entries);
    references_.read(candidate.index, scratch.y_entries);
    merge_entries(scratch.x_entries, scratch.y_entries, [&](Index column, double x, double y) {
      sums(column % lanes) += (x - y) * (x - y);
    });
  } else {
    if (scratch.x.size() == 0) scratch.x = Vec::Zero(round_up(queries_.cols(), lanes));
    if (scratch.y.size() == 0) scratch.y = scratch.x;
    queries_.read(query, scratch.x.data());
    references_.read(candidate.index, scratch.y.data());
    for (Index first = 0; first < scratch.x.size(); first += lanes) {
      sums += (scratch.x.segment<lanes>(first) - scratch.y.segment<lanes>(first)).array().square();
    }
  }
  candidate.distance = sums.sum();
  candidate.slack = 0;
}

bool CandidateLists::precedes(Index query, Candidate& a, Candidate& b, int worker) {
  if (std::abs(a.distance - b.distance) > a.slack + b.slack) return a.distance < b.distance;
  make_exact(query, b, worker);
  if (b.distance == 0 && b.index < a.index) return false;  // spares the work on duplicates
  make_exact(query, a, worker);
  return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
}

void CandidateLists::insert(Index query, Candidate candidate, int worker) {
  Candidate* const list = &lists_[query * k_];
  Index place = k_;
  for (; place > 0 && precedes(query, candidate, list[place - 1], worker); --place) {
    if (place < k_) list[place] = list[place - 1];
  }
  if (place < k_) list[place] = candidate;
  limits_[query] = list[k_ - 1].distance + list[k_ - 1].slack;
}

Neighbors CandidateLists::finish(const Context& context) {
  Neighbors neighbors{k_, std::vector<Index>(lists_.size()), std::vector<double>(lists_.size())};
  parallel_blocks(context, length(lists_), 1024, [&](Index first, Index size, int worker) {
    for (Index e = first; e < first + size; ++e) {
      make_exact(e / k_, lists_[e], worker);
      neighbors.indices[e] = lists_[e].index;
      neighbors.squared_distances[e] = lists_[e].distance;
    }
  });
  return neighbors;
}

}  // namespace tcakit
