#pragma once

// JDA and class shares in a chunked fit. Their terms treat alike all rows that have one domain and
// one class, known or guessed. Such rows are a cell. The chunks sum each cell's features, and the
// method then runs on a set that has one row for each cell, with its total weight and mean
// features.

#include "data/training_set.h"
#include "features/feature_sums.h"

namespace tcakit {

class Cells {
 public:
  // Until sums are taken, each cell has weight 1. The context must outlive the cells.
  Cells(const Context& context, const ChunkShape& shape, const ClassNames& class_names);

  // Whether the method may tell the classes' means apart. It refuses one that must, but cannot.
  static bool are_needed(const Options& options, const ChunkShape& shape);
  static Demand demand(const ChunkShape& shape);
  // What a chunk sums first. Its unlabelled rows count as guessed to be of class 0.
  static Sweep first_sweep(TrainingSet& chunk);
  // What it sums for each round of pseudo-labels, which are then its classes.
  static Sweep guessed_sweep(TrainingSet& unlabelled);

  void take_first(FeatureSums total);
  // Gives the guessed cells new weights and means, in place, so terms on the set follow them.
  void take_guessed(const FeatureSums& total) { take(total.moments.at(0), length(weights_) / 2); }

  TrainingSet& set() { return set_; }
  // Known or guessed, for each cell.
  std::vector<std::int32_t> classes() const;
  // What a sweep over all the chunks' rows would give.
  FeatureSums sums(const FeatureMap& map, const Sweep& sweep) const;

 private:
  // The cells from `first` on take this moment of their features.
  void take(const Moment& moment, Index first);

  const Context& context_;
  // The labelled cells come first. In each half, they run through the classes of each domain.
  std::vector<double> weights_;
  TrainingSet set_;
  Mat means_;
  FeatureSums scatter_;
};

}  // namespace tcakit
