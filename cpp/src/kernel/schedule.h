#pragma once

#include <functional>
#include <vector>

#include "base/context.h"
#include "tcakit/views.h"

namespace tcakit {

struct TileVisit {
  Index i, j;  // the panels, with j ≤ i
  Index slot;  // the tile's place in the schedule, the same on every sweep
  int worker;
};

// An order for the tiles of one triangle in which no two that run at once share a panel. A visit
// may so update both panels' rows with no lock and no copy for each thread, and sums repeat
// exactly. Groups of panels meet as in a round-robin tournament.
class TileSchedule {
 public:
  TileSchedule(const Context& context, Index panels);

  void sweep(const Context& context, const std::function<void(const TileVisit&)>& visit) const;
  // All the tiles, by slot.
  std::vector<TileVisit> tiles() const;

  static Index tiles_for(Index panels) { return panels * (panels + 1) / 2; }

 private:
  struct Match {
    std::int32_t a, b;
    Index first_slot;
  };

  Index start_of(Index group) const { return group * panels_ / groups_; }
  void for_tiles_of(const Match& match, int worker,
                    const std::function<void(const TileVisit&)>& visit) const;

  Index panels_, groups_;
  std::vector<Match> matches_;
};

}  // namespace tcakit
