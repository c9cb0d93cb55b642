#include "kernel/schedule.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/matrix.h"
#include "base/parallel.h"

namespace tcakit {

// Larger groups reuse more of the cache; smaller ones leave matches for more threads.
TileSchedule::TileSchedule(const Context& context, Index panels)
    : panels_(panels),
      group_size_(std::clamp<Index>(panels / (Index{6} * context.threads()), 1, 6)),
      groups_(ceil_div(panels, group_size_)) {
  Index slot = 0;
  matches_.reserve(tiles_for(groups_));
  for (Index round = 0; round < groups_; ++round) {
    for (Index a = 0; a < groups_; ++a) {
      const Index b = (round - a + groups_) % groups_;
      if (b > a) continue;
      matches_.push_back({static_cast<std::int32_t>(a), static_cast<std::int32_t>(b), slot});
      const Index height = end_of(a) - a * group_size_;
      slot += a == b ? tiles_for(height) : height * group_size_;
    }
  }
}

void TileSchedule::sweep(const Context& context,
                         const std::function<void(const TileVisit&)>& visit) const {
  // Each group plays once a round, so its count of matches is the round it is ready for.
  std::vector<std::atomic<Index>> played(groups_);
  std::atomic<bool> abandoned{false};
  parallel_for(context, length(matches_), [&](Index task, int worker) {
    const Match& match = matches_[task];
    const Index round = (match.a + match.b) % groups_;
    while (played[match.a] < round || played[match.b] < round) {
      if (abandoned) return;
      std::this_thread::yield();
    }
    try {
      Index slot = match.first_slot;
      for (Index i = match.a * group_size_; i < end_of(match.a); ++i) {
        for (Index j = match.b * group_size_; j < std::min(end_of(match.b), i + 1); ++j) {
          visit({i, j, slot++, worker});
        }
      }
    } catch (...) {
      abandoned = true;
      throw;
    }
    played[match.a] = round + 1;
    if (match.b != match.a) played[match.b] = round + 1;
    if (worker == 0)
      context.advance(static_cast<double>(task) / static_cast<double>(matches_.size()));
  });
}

}  // namespace tcakit
