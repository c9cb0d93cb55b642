#pragma once

// How the source's columns may be read, and where each domain's outliers begin.

#include "predict/cells.h"

namespace tcakit::prediction {

// The most features of dense rows that have so many values other than 0.
inline Index most_dense_features(Index values) {
  return std::max(narrow_table, static_cast<Index>(real(values) / (1 - sparse_share)) + 1);
}

// One way to read the source's columns.
struct Preprocessing {
  Encoding encoding;
  ColumnScaling scaling;
  // Empty, or a scaling for each domain that moves it onto the others.
  std::vector<ColumnScaling> aligned{};
};

// What is constant in the source has no feature. Nor has what sets a single row apart, which a
// stored model would give away.
struct ColumnAnalysis {
  ColumnAnalysis(const Task& task, const SampleColumns& cells);

  Preprocessing as_given;
  // An indicator has a range of 1 and a number a spread of about 1, in the second after its heavy
  // tails are compressed.
  Preprocessing common, compressed;
  // Whether the columns' units differ so much that a few of them may drown the rest.
  bool units_differ = false;
  bool has_heavy_tails = false;
  // The features whose mean and spread a target may have changed.
  std::vector<Index> movable;
  std::vector<Index> continuous;                // those of them that are no indicators
  std::vector<Index> relied_on, empty_columns;  // as in PredictorInfo
};

// For each domain, the preprocessing's scaling with these features' offsets taken off. The labels
// show what is an offset and what is other shares. It is empty for one source.
std::vector<ColumnScaling> aligned_scalings(const Context& context, const SampleColumns& cells,
                                            const Preprocessing& preprocessing,
                                            const std::vector<Index>& features);

// The source's scaling, with outlier bounds that let a target's ordinary cells through too.
ColumnScaling target_scaling(const Context& context, const SampleColumns& cells,
                             const Encoding& encoding, ColumnScaling scaling);

// Moves out each outlier bound that no cell of the sample lies beyond, so that later rows may go
// further.
ColumnScaling with_far_bounds(const Task& task, const SampleColumns& cells,
                              const Encoding& encoding, ColumnScaling scaling);

// The features of a category, from sums over all labelled rows.

inline std::string column_name(const std::vector<std::string>& names, Index column) {
  return names.empty() ? text(column) : names[column];
}

// For each level, a row of the number of its examples in the source, their weight and their
// weighted responses. A last entry counts its examples in the targets.
struct SumLevels : Asking<Topic::level_sums, std::vector<Mat>> {
  std::vector<Index> columns, sizes;
  std::vector<std::uint8_t> has_domain;

  void fields(Message& message) { message(columns, sizes, has_domain); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

struct Category {
  Mat sums;  // as above, without the last entry
  // For each level, the others that only the targets have, and that spell it in another way.
  std::map<Index, std::vector<Index>> spellings;
  bool is_relied_on;  // whether it explains more than a rare part of a response's variance
};

// By column. Refuses one that is relied on, if the targets have nearly none of its levels.
std::map<Index, Category> categories_of(const Task& task, const Examples& examples);

struct LevelFeature {
  Feature feature;
  double filled, unit;  // the share of the rows on which it is not 0, and its usual size
};

// An indicator for each level that has the `fewest` examples. If the learners have too few features
// to tell so many apart, then the levels' effect on each response that they explain.
std::vector<LevelFeature> level_features(const Task& task, const SampleColumns& cells, Index column,
                                         const Category& category, double fewest);

}  // namespace tcakit::prediction
