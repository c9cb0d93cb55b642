// When two texts name the same level. Python, Dask and C++ hosts all match levels here.

#include <iomanip>

#include "predict/column_analysis.h"

namespace tcakit {
namespace {

// Without the blanks at its ends. The last two are the no-break and the zero-width no-break space.
std::string trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00a0", "\ufeff"}) {
      if (text.substr(0, blank.size()) == blank) text.remove_prefix(blank.size());
      if (text.size() >= blank.size() && text.substr(text.size() - blank.size()) == blank)
        text.remove_suffix(blank.size());
    }
  }
  return std::string(text);
}

// For the Latin, Greek and Cyrillic alphabets. The C library would ask the process's locale.
int small_letter(int letter) {
  const auto is_in = [&](int first, int last) { return letter >= first && letter <= last; };
  if (is_in('A', 'Z') || (is_in(U'À', U'Þ') && letter != U'×') || is_in(U'Α', U'Ω') ||
      is_in(U'А', U'Я'))
    return letter + ('a' - 'A');
  if (is_in(U'Ѐ', U'Џ')) return letter + (U'ѐ' - U'Ѐ');
  if (is_in(U'Ā', U'ķ') || is_in(U'Ŋ', U'ŷ')) return letter + 1 - letter % 2;
  if (is_in(U'Ĺ', U'ň') || is_in(U'Ź', U'ž')) return letter + letter % 2;
  return letter;
}

// UTF-8 text, trimmed and in small letters. Those alphabets take one or two bytes for a letter.
std::u32string folded(const std::string& text) {
  const std::string bytes = trimmed(text);
  std::u32string letters;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const int byte = static_cast<unsigned char>(bytes[i]);
    // The bytes of longer letters are kept apart from all that are folded.
    int letter = byte < 0x80 ? byte : byte * 0x10000;
    if (byte >= 0xC0 && byte < 0xE0 && i + 1 < bytes.size())
      letter = (byte - 0xC0) * 64 + static_cast<unsigned char>(bytes[++i]) % 64;
    letters += static_cast<char32_t>(small_letter(letter));
  }
  return letters;
}

// A reader that took the codes 01 and 02 for numbers has dropped their zeros.
std::u32string without_zeros(const std::string& text) {
  std::u32string code = folded(text);
  while (code.size() > 1 && code[0] == '0' && code[1] != '.') code.erase(0, 1);
  return code;
}

// Gives each spelling that has no level yet the only level with its key, if there is just one.
template <class Key>
void match_by(const Key& key, const std::vector<std::string>& levels,
              const std::vector<std::string>& spellings, std::vector<Index>& places) {
  if (std::count(places.begin(), places.end(), unknown_level) == 0) return;
  std::map<std::decay_t<decltype(key(""))>, Index> known;
  for (Index k = 0; k < length(levels); ++k) {
    const auto [entry, is_first] = known.try_emplace(key(levels[k]), k);
    if (!is_first) entry->second = unknown_level;
  }
  for (Index k = 0; k < length(places); ++k) {
    if (places[k] != unknown_level) continue;
    if (const auto entry = known.find(key(spellings[k])); entry != known.end())
      places[k] = entry->second;
  }
}

// Raw records as the matrix that a predictor takes.

// As Python spells the level of a number.
std::string level_of(const RawValue& cell) {
  if (const auto* word = std::get_if<std::string>(&cell)) return *word;
  return text(std::setprecision(15), std::get<double>(cell));
}

bool is_missing(const RawValue& cell) {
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
      if (!is_missing(cell) && std::holds_alternative<double>(cell) == numbers)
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
                ", but the fit had numbers there; give a number, or a missing value");
      }
    }
  }
  return X;
}

}  // namespace

std::vector<std::string> distinct_levels(const std::vector<std::string>& spellings) {
  std::set<std::pair<std::u32string, std::string>> sorted;
  for (const std::string& spelling : spellings) sorted.emplace(folded(spelling), trimmed(spelling));
  std::vector<std::string> levels;
  for (const auto& [key, level] : sorted) {
    if (!level.empty()) levels.push_back(level);
  }
  return levels;
}

std::vector<Index> match_levels(const std::vector<std::string>& levels,
                                const std::vector<std::string>& spellings, bool were_numbers) {
  std::vector<Index> places(spellings.size(), unknown_level);
  match_by([](const std::string& text) { return text; }, levels, spellings, places);
  match_by(trimmed, levels, spellings, places);
  match_by(folded, levels, spellings, places);
  if (were_numbers) match_by(without_zeros, levels, spellings, places);
  for (Index k = 0; k < length(places); ++k) {
    if (places[k] == unknown_level && trimmed(spellings[k]).empty()) places[k] = blank_level;
  }
  return places;
}

void check_known_levels(const std::string& column, const std::vector<std::string>& levels,
                        const std::vector<std::string>& spellings, const std::vector<Index>& places,
                        const std::vector<Index>& rows) {
  require(places.size() == spellings.size() && rows.size() == spellings.size(),
          "each spelling needs a place and a count of its rows");
  // Fewer rows may all be new by chance, and a single new level is the name of a site or a batch.
  constexpr double fewest_rows = 10, fewest_known = 0.1;
  std::vector<std::string> unknown;
  double total = 0, known = 0;
  for (Index k = 0; k < length(places); ++k) {
    if (places[k] == unknown_level && rows[k] > 0) unknown.push_back(spellings[k]);
    total += places[k] == blank_level ? 0 : real(rows[k]);
    known += places[k] >= 0 ? real(rows[k]) : 0;
  }
  if (total < fewest_rows || unknown.size() < 2 || known > fewest_known * total || levels.empty())
    return;
  throw InvalidArgument(text(
      "the model relies on the column ", column,
      ", but nearly none of these rows has a level that the source has: they hold '", unknown[0],
      "' and '", unknown[1], "', where it has levels such as '", levels[0],
      "'. Spell them as the source does; if they really are new, make them missing or drop the "
      "column"));
}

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
            "'; if that marks a missing value, give NaN, and if the column holds categories, make "
            "all of "
            "it text");
  }
  return table;
}

Matrix Model::encode(const std::vector<RawRecord>& records) const {
  static const PredictorInfo no_levels;
  return encoded(records, predictor() ? *predictor() : no_levels, n_features(), feature_names());
}

}  // namespace tcakit
