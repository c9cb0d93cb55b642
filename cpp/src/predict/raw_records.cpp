// Raw records as the matrix that a predictor takes.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <set>

#include "predict/levels.h"

namespace tcakit {
namespace {

// As Python spells the level of a number.
std::string level_of(const RawValue& cell) {
  if (const auto* word = std::get_if<std::string>(&cell)) return *word;
  return text(std::setprecision(15), std::get<double>(cell));
}

bool is_gap(const RawValue& cell) {
  const auto* number = std::get_if<double>(&cell);
  return std::holds_alternative<std::monostate>(cell) || (number != nullptr && std::isnan(*number));
}

// Its numbers and its texts are matched apart.
void encode_levels(const std::vector<RawRecord>& records, Index j, const std::string& name,
                   const std::vector<std::string>& levels, bool is_relied_on, Matrix& X) {
  std::vector<std::string> all_spellings;
  std::vector<Index> all_places, counts;
  for (const bool numbers : {false, true}) {
    std::map<std::string, std::vector<Index>> rows;
    for (Index i = 0; i < X.rows; ++i) {
      const RawValue& cell = records[i][j];
      if (!is_gap(cell) && std::holds_alternative<double>(cell) == numbers)
        rows[level_of(cell)].push_back(i);
    }
    std::vector<std::string> spellings;
    spellings.reserve(rows.size());
    for (const auto& [spelling, own] : rows) spellings.push_back(spelling);
    const std::vector<Index> places = match_levels(levels, spellings, numbers);
    for (Index k = 0; k < length(places); ++k) {
      const std::vector<Index>& own = rows[spellings[k]];
      if (places[k] != blank_level) as_eigen(X).col(j)(own).setConstant(real(places[k]));
      all_spellings.push_back(spellings[k]);
      all_places.push_back(places[k]);
      counts.push_back(length(own));
    }
  }
  if (is_relied_on) check_known_levels(name, levels, all_spellings, all_places, counts);
}

Matrix encoded(const std::vector<RawRecord>& records, const PredictorInfo& info, Index width,
               const std::vector<std::string>& names) {
  Matrix X(length(records), width);
  as_eigen(X).setConstant(NAN);
  for (Index i = 0; i < X.rows; ++i) {
    require(length(records[i]) == width, "record ", i, " has ", records[i].size(),
            " cells, but there are ", width, " columns");
  }
  for (Index j = 0; j < width; ++j) {
    const auto is_in = [&](const std::vector<Index>& list) {
      return std::binary_search(list.begin(), list.end(), j);
    };
    if (const auto known = info.levels.find(j); known != info.levels.end()) {
      encode_levels(records, j, prediction::column_name(names, j), known->second,
                    is_in(info.relied_on), X);
      continue;
    }
    for (Index i = 0; i < X.rows && !is_in(info.empty_columns); ++i) {
      const RawValue& cell = records[i][j];
      if (const auto* number = std::get_if<double>(&cell)) X(i, j) = *number;
      if (const auto* word = std::get_if<std::string>(&cell)) {
        require(distinct_levels({*word}).empty(), "the column ", prediction::column_name(names, j),
                " holds '", *word, "' in record ", i,
                ", but the fit had numbers there; give a number, or a gap");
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
  PredictorInfo info;
  for (const auto& [column, own] : words) {
    std::vector<std::string> levels = distinct_levels({own.begin(), own.end()});
    if (!levels.empty()) info.levels[column] = std::move(levels);
  }
  CodedTable table{encoded(records, info, length(records[0]), {}), info.levels};
  for (const auto& [column, levels] : info.levels) {
    require(!(as_eigen(table.X).col(column).array() == real(unknown_level)).any(), "the column ",
            column, " mixes numbers and text such as '", levels[0],
            "'; if that marks a gap, give a gap, and if the column holds categories, make all of "
            "it text");
  }
  return table;
}

Matrix Model::encode(const std::vector<RawRecord>& records) const {
  static const PredictorInfo no_levels;
  return encoded(records, predictor() ? *predictor() : no_levels, n_features(), feature_names());
}

}  // namespace tcakit
