#pragma once

#include <cstdint>
#include <vector>

#include "data/training_set.h"

namespace tcakit {

// The sizes on which all examples agree.
struct Shape {
  Index n_features, n_domains, n_targets;
  Index width;  // classes, or real targets
  bool classifies;
};

Shape shape_of(TrainingSet& set);

// Some examples, in one place: those of a fit in memory, or of a chunk, or of a sample.
struct Portion : Shape {
  explicit Portion(const Shape& shape) : Shape(shape) {}
  // The set's rows that have weight in `totals`, which is empty if each has 1.
  Portion(TrainingSet& set, Span<double> totals);

  // Keeps only these real targets, and only the rows that have them all as labelled. Empty: all.
  void keep_outputs(const std::vector<Index>& outputs);

  Index count() const { return weights.size(); }
  bool is_target(Index i) const { return domains[i] < n_targets; }
  // What these labelled examples should score: their classes' indicators, or their values.
  Mat responses(const std::vector<Index>& members) const;

  // Example i has the number `first + i`, which no example of another portion has.
  Index first = 0;
  Rows rows{MatrixView()};
  Vec weights;
  std::vector<std::int32_t> domains;  // from 0, targets first
  std::vector<std::int32_t> labels;   // as Labels::codes
  Mat values;                         // z-scored real targets
};

}  // namespace tcakit
