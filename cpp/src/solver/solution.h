#pragma once

#include "base/matrix.h"

namespace tcakit {

// The leading components, each w with length 1.
struct Solution {
  Vec values;     // θ
  Vec energies;   // wᵀ B w
  Mat vectors;    // W
  Mat embedding;  // K W, where the route has it at no cost
  double residual = 0;
  bool converged = true;
};

}  // namespace tcakit
