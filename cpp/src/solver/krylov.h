#pragma once

#include "solver/search.h"

namespace tcakit {

// What later phases need to know of how the basis began.
struct Start {
  Index randoms = 0;  // the random vectors in the first block
  double tail = 0;    // about the size of K beyond the basis
};

// The first phase. It builds the basis anew as a block Krylov space of K, from the thin terms'
// factors and at least `randoms` random vectors, and grows it until the goal is near. A
// `guess` at K's leading eigenvectors takes the place of the random vectors.
class KrylovPhase {
 public:
  KrylovPhase(Search& search, Random& random, Index randoms, const Guess& guess);

  const Start& start() const { return start_; }
  Trial run();

 private:
  // Adds K times the newest block, made up to `width` with random vectors.
  void step(Index width);
  // Whether such a step can still help, and fits.
  bool can_step() const;
  void mix_in(Mat guess, MatRef randoms) const;
  Mat random_block(Index cols);

  Search& search_;
  Random& random_;
  Start start_;
  Index newest_ = 0;  // the width of the last block
  // Whether further blocks pay. The Krylov space of K must hold that of the whole problem.
  bool goes_on_ = false;
};

}  // namespace tcakit
