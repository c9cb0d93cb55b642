#pragma once

// Finds the least effort at which an approximate search does well on a trial.

#include "graph/approximate.h"

namespace tcakit {

struct Tuning {
  Effort effort;
  Score score;

  bool on_target() const;
  // Whether so much is missed that the user should hear of it.
  bool poor() const;
};

// The effort has a limit that does not depend on the number of rows, so the time stays linear.
Effort most_effort(Index k, bool sketched);

Tuning tune(const Context& context, const ApproximateSearch& search, const RecallTrial& trial);

}  // namespace tcakit
