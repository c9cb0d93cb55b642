// Raw records as the matrix that a predictor takes.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <set>

#include "base/check.h"
#include "base/matrix.h"
#include "tcakit/predictor.h"

namespace tcakit {
namespace {

using ColumnLevels = std::map<Index, std::vector<std::string>>;

// As Python spells the level of a number.
std::string level_of(const RawValue& cell) {
  if (const auto* word = std::get_if<std::string>(&cell)) return *word;
  return text(std::setprecision(15), std::get<double>(cell));
}

bool is_gap(const RawValue& cell) {
  const auto* number = std::get_if<double>(&cell);
  return std::holds_alternative<std::monostate>(cell) || (number != nullptr && std::isnan(*number));
}

Matrix encoded(const std::vector<RawRecord>& records, const ColumnLevels& levels, Index width,
               const std::vector<std::string>& names) {
  Matrix X(length(records), width);
  for (Index i = 0; i < X.rows; ++i) {
    require(length(records[i]) == width, "record ", i, " has ", records[i].size(),
            " cells, but there are ", width, " columns");
    for (Index j = 0; j < width; ++j) {
      const RawValue& cell = records[i][j];
      const auto known = levels.find(j);
      if (is_gap(cell)) {
        X(i, j) = NAN;
      } else if (known != levels.end()) {
        const std::vector<std::string>& own = known->second;
        const auto place = std::find(own.begin(), own.end(), level_of(cell));
        X(i, j) = place == own.end() ? -1 : real(place - own.begin());
      } else if (const auto* number = std::get_if<double>(&cell)) {
        X(i, j) = *number;
      } else {
        throw InvalidArgument(text("the column ", names.empty() ? text(j) : names[j], " holds '",
                                   level_of(cell), "' in record ", i,
                                   ", but the fit had numbers there"));
      }
    }
  }
  return X;
}

}  // namespace

CodedTable to_table(const std::vector<RawRecord>& records) {
  require(!records.empty(), "there are no records");
  std::map<Index, std::set<std::string>> words;
  for (const RawRecord& record : records) {
    for (Index j = 0; j < length(record); ++j) {
      if (const auto* word = std::get_if<std::string>(&record[j])) words[j].insert(*word);
    }
  }
  ColumnLevels levels;
  for (const auto& [column, own] : words) levels[column].assign(own.begin(), own.end());
  return {encoded(records, levels, length(records[0]), {}), levels};
}

Matrix Model::encode(const std::vector<RawRecord>& records) const {
  return encoded(records, predictor() ? predictor()->levels : ColumnLevels(), n_features(),
                 feature_names());
}

}  // namespace tcakit
