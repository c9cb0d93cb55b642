#include "kernel/schedule.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/matrix.h"
#include "base/parallel.h"

namespace tcakit {

// A match needs two groups, so each round has a whole number of matches for every thread. Large
// groups move fewer rows between cores; up to 8 panels, their rows stay in cache.
TileSchedule::TileSchedule(const Context& context, Index panels)
    : panels_(panels),
      groups_(std::min(panels, round_up(ceil_div(panels, 8), Index{2} * context.threads()))) {
  Index slot = 0;
  const auto size_of = [this](Index group) { return start_of(group + 1) - start_of(group); };
  matches_.reserve(tiles_for(groups_));
  for (Index round = 0; round < groups_; ++round) {
    // A group's match with itself is half the work, so those come last.
    for (const bool diagonal : {false, true}) {
      for (Index a = 0; a < groups_; ++a) {
        const Index b = (round - a + groups_) % groups_;
        if (diagonal ? b != a : b >= a) continue;
        matches_.push_back({static_cast<std::int32_t>(a), static_cast<std::int32_t>(b), slot});
        slot += diagonal ? tiles_for(size_of(a)) : size_of(a) * size_of(b);
      }
    }
  }
}

void TileSchedule::for_tiles_of(const Match& match, int worker,
                                const std::function<void(const TileVisit&)>& visit) const {
  Index slot = match.first_slot;
  for (Index i = start_of(match.a); i < start_of(match.a + 1); ++i) {
    for (Index j = start_of(match.b); j < std::min(start_of(match.b + 1), i + 1); ++j) {
      visit({i, j, slot++, worker});
    }
  }
}

std::vector<TileVisit> TileSchedule::tiles() const {
  std::vector<TileVisit> list;
  for (const Match& match : matches_) {
    for_tiles_of(match, 0, [&list](const TileVisit& tile) { list.push_back(tile); });
  }
  return list;
}

void TileSchedule::sweep(const Context& context,
                         const std::function<void(const TileVisit&)>& visit) const {
  // Each group plays once a round, so its count of matches is the round it is ready for.
  std::vector<std::atomic<Index>> played(groups_);
  std::atomic<bool> abandoned{false};
  const auto play = [&](Index task, int worker) {
    const Match& match = matches_[task];
    const Index round = (match.a + match.b) % groups_;
    while (played[match.a] < round || played[match.b] < round) {
      if (abandoned) return;
      std::this_thread::yield();
    }
    try {
      for_tiles_of(match, worker, [&](const TileVisit& tile) {
        if (worker == 0) context.poll();
        visit(tile);
      });
    } catch (...) {
      abandoned = true;
      throw;
    }
    played[match.a] = round + 1;
    if (match.b != match.a) played[match.b] = round + 1;
    if (worker == 0)
      context.advance(static_cast<double>(task) / static_cast<double>(matches_.size()));
  };
  // In this order, any match that one waits for has already started.
  parallel_for(context, length(matches_), play, Order::ascending);
}

}  // namespace tcakit
