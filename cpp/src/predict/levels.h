#pragma once

// The features of a category, from sums over all labelled rows.

#include <map>
#include <vector>

#include "predict/cells.h"

namespace tcakit::prediction {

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
std::map<Index, Category> categories_of(const Job& job, const Examples& examples);

struct LevelFeature {
  Feature feature;
  double filled, unit;  // the share of the rows on which it is not 0, and its usual size
};

// An indicator for each level that has the `fewest` examples. If the learners have too few features
// to tell so many apart, then the levels' effect on each response that they explain.
std::vector<LevelFeature> level_features(const Job& job, const Cells& cells, Index column,
                                         const Category& category, double fewest);

}  // namespace tcakit::prediction
