#pragma once

#include <algorithm>
#include <cmath>

#include "solver/sizes.h"

namespace tcakit {

// Spaces the checks of a Krylov iteration by how fast its residual has been falling.
class Pace {
 public:
  explicit Pace(Index rows) : most_(rows < few_rows ? 10 : 4) {}

  // Plain steps until the next check, given the residual over the tolerance after `passes`. None
  // if two would do: a step by residuals gains as much, and proves the result.
  Index steps_to_take(Index passes, double excess) {
    const double distance = std::log(std::max(excess, 1.0));
    // Convergence speeds up as it goes.
    const double rate = passes_ > 0
                            ? 1.3 * (distance_ - distance) / static_cast<double>(passes - passes_)
                            : usual_rate;
    passes_ = passes;
    distance_ = distance;
    if (distance <= 2 * std::max(rate, 0.0)) return 0;
    const bool near = distance < rate * static_cast<double>(most_);
    return near ? std::lround(distance / rate) : most_;
  }

 private:
  // Of the residual's logarithm, a pass, on a spectrum that decays fast.
  static constexpr double usual_rate = 2.5;

  Index most_;
  Index passes_ = 0;
  double distance_ = 0;
};

}  // namespace tcakit
