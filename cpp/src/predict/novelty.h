#pragma once

// How unlike the source a row is. docs/predictors.md has the measure in words.

#include <vector>

#include "predict/target.h"

namespace tcakit::prediction {

// Gives the source its reaches, and the strangeness of its held-out rows. `held_out` has their
// scores.
void learn_strangeness(const Job& job, const Lesson& lesson, const Mat& held_out,
                       const Vec& weights, Source& source);

Constants constants_of(const Job& job, const Cells& cells, const Encoding& encoding);

// For rows that are taken to be like the source's in this frame.
Watch source_watch(const Source& source, std::shared_ptr<const Frame> frame);

// The target's sample in one frame, with a classifier's scores before calibration.
struct Glance {
  std::shared_ptr<const Frame> frame;
  const OwnedRows& block;
  Mat scores;
};

// The share of the target's rows that are no stranger than most of the source's.
double familiar_share(const Target& target, const Glance& glance);

// The last glance is in the frame of the sight. `classes` has a classifier's answer for each row,
// and `amount` is how far it was adapted.
Watch target_watch(const Sight& sight, const std::vector<Glance>& glances,
                   const std::vector<Index>& classes = {}, double amount = 0);

// For each row, the share of the source's held-out rows that are less strange.
Vec novelty_of(const Context& context, const Source& source, const Watch& watch, const Rows& rows);

}  // namespace tcakit::prediction
