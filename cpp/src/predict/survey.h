#pragma once

// How the source's columns may be read, and where each domain's wild cells begin.

#include <vector>

#include "predict/cells.h"

namespace tcakit::prediction {

// The most features of dense rows that have so many values other than 0.
inline Index most_dense_features(Index values) {
  return std::max(narrow_table, static_cast<Index>(real(values) / (1 - sparse_share)) + 1);
}

// One way to read the source's columns.
struct Reading {
  Encoding encoding;
  Frame frame;
  // Empty, or a frame for each domain that moves it onto the others.
  std::vector<Frame> aligned{};
};

// What is constant in the source has no feature. Nor has what sets a single row apart, which a
// stored model would give away.
struct Survey {
  Survey(const Job& job, const Cells& cells);

  Reading as_given;
  // An indicator has a range of 1 and a number a spread of about 1, in the second after its heavy
  // tails are tamed.
  Reading common, tamed;
  // Whether the columns' units differ so much that a few of them may drown the rest.
  bool units_differ = false;
  bool has_heavy_tails = false;
  // The features whose mean and spread a target may have changed.
  std::vector<Index> movable;
  std::vector<Index> continuous;                // those of them that are no indicators
  std::vector<Index> relied_on, empty_columns;  // as in PredictorInfo
};

// For each domain, the reading's frame with these features' offsets taken off. The labels show what
// is an offset and what is other shares. It is empty for one source.
std::vector<Frame> aligned_frames(const Context& context, const Cells& cells,
                                  const Reading& reading, const std::vector<Index>& features);

// The source's frame, with fences that let a target's ordinary cells through too.
Frame target_frame(const Context& context, const Cells& cells, const Encoding& encoding,
                   Frame frame);

// Moves out each fence that no cell of the sample lies beyond, so that later rows may go further.
Frame with_far_fences(const Job& job, const Cells& cells, const Encoding& encoding, Frame frame);

}  // namespace tcakit::prediction
