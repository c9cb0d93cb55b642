#pragma once

// The features of a category, from sums over all labelled rows.

#include <map>
#include <vector>

#include "predict/cells.h"

namespace tcakit::prediction {

// For each level, a row of the number of its examples, their weight and their weighted responses.
struct SumLevels : Asking<Topic::level_sums, std::vector<Mat>> {
  std::vector<Index> columns, sizes;
  std::vector<std::uint8_t> has_domain;

  void fields(Message& message) { message(columns, sizes, has_domain); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// Those sums, by column.
std::map<Index, Mat> sums_by_level(const Job& job, const Examples& examples);

struct LevelFeature {
  Feature feature;
  double filled, unit;  // the share of the rows on which it is not 0, and its usual size
};

// An indicator for each level that has the `fewest` examples. If the learners have too few features
// to tell so many apart, then the levels' effect on each response that they explain.
std::vector<LevelFeature> level_features(const Job& job, const Cells& cells, Index column,
                                         const Mat& sums, double fewest);

}  // namespace tcakit::prediction
