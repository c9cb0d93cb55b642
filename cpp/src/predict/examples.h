#pragma once

#include <cstdint>
#include <vector>

#include "base/rows.h"
#include "data/training_set.h"

namespace tcakit::prediction {

// The distinct rows of a fit. Rows that are equal in features, domain and label become one example
// with the sum of their weights, so a whole-number weight is the same as repeating the row.
//
// Steps that would not take linear time see only a sample of bounded size. The examples are ordered
// as the sample's labelled ones, its unlabelled ones, the other labelled ones, and the rest.
struct Examples {
  Examples(const Context& context, TrainingSet& set, Index n_landmarks, std::uint64_t seed);

  // The most examples in the sample, the most groups, and the memory of all examples.
  static Index sample_bound(TrainingSet& set, Index n_landmarks);
  static Index group_bound(TrainingSet& set);
  static double bytes(TrainingSet& set);

  Index count() const { return rows.count(); }
  bool classifies() const { return values.size() == 0; }
  bool is_target(Index i) const { return domains[i] < n_targets; }
  // What the labelled examples from `first` should score: their classes' indicators, or values.
  Mat responses(Index first, Index size) const;

  Rows rows;
  Vec weights;
  std::vector<std::int32_t> domains;  // from 0, targets first
  std::vector<std::int32_t> labels;   // as Labels::codes
  Mat values;                         // z-scored real targets
  // The reference examples show what the labels look like before any shift. They are the labelled
  // source rows, and the labelled target rows of any class that the sources lack. Each has a group:
  // its class, or its cluster of real targets. Other examples have −1.
  std::vector<std::int32_t> groups;
  Vec group_shares;
  Index width, n_domains, n_targets;

  Index sampled = 0, sampled_labelled = 0, other_labelled = 0;
  Vec stands_for;                  // the weight that each sampled example represents
  std::vector<Index> landmarks;    // among the sample
  std::vector<Index> target_rows;  // among the sample
};

}  // namespace tcakit::prediction
