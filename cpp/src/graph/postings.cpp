#include "graph/postings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/columns.h"

namespace tcakit {

Postings::Postings(const Context& context, const Rows& references)
    : columns_(used_columns(context, references)),
      starts_(columns_.size() + 1),
      lengths_(references.count()) {
  std::vector<Entry> entries;
  const auto for_each_entry = [&](const auto& visit) {
    constexpr Index rows_per_poll = 256;
    for (Index row = 0; row < references.count(); ++row) {
      if (row % rows_per_poll == 0) context.poll();
      references.read(row, entries);
      auto place = columns_.begin();
      for (const Entry& entry : entries) {
        place = std::lower_bound(place, columns_.end(), entry.column);
        visit(row, place - columns_.begin(), entry.value);
      }
    }
  };
  for_each_entry([&](Index row, Index column, double value) {
    ++starts_[column + 1];
    lengths_[row] += value * value;
  });
  for (double& square : lengths_) square = std::sqrt(square);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  holders_.resize(starts_.back());
  std::vector<Index> next = starts_;
  for_each_entry([&](Index row, Index column, double value) {
    const double share = lengths_[row] > 0 ? value / lengths_[row] : 0;
    holders_[next[column]++] = {static_cast<std::uint32_t>(row), static_cast<float>(share)};
  });
}

// The worthiest come first.
std::vector<Postings::Clue> Postings::clues_of(const std::vector<Entry>& query) const {
  std::vector<Clue> clues;
  for (const Entry& entry : query) {
    const auto place = std::lower_bound(columns_.begin(), columns_.end(), entry.column);
    if (place == columns_.end() || *place != entry.column) continue;
    const Index first = starts_[place - columns_.begin()];
    const Index end = starts_[place - columns_.begin() + 1];
    clues.push_back({entry.value * entry.value / real(end - first), entry.value, first, end});
  }
  std::stable_sort(clues.begin(), clues.end(),
                   [](const Clue& a, const Clue& b) { return a.worth > b.worth; });
  return clues;
}

std::vector<std::vector<std::uint32_t>> Postings::search(const Rows& queries, Index budget,
                                                         Index size) const {
  std::vector<std::vector<std::uint32_t>> found(queries.count());
  std::vector<double> sums(lengths_.size());  // x·y / ‖y‖, and 0 between queries
  std::vector<std::uint32_t> met;
  std::vector<std::pair<double, std::uint32_t>> scores;
  std::vector<Entry> entries;
  for (Index q = 0; q < queries.count(); ++q) {
    queries.read(q, entries);
    met.clear();
    for (const Clue& clue : clues_of(entries)) {
      if (length(met) + clue.end - clue.first > budget) continue;
      for (Index h = clue.first; h < clue.end; ++h) {
        sums[holders_[h].row] += clue.value * holders_[h].share;
        met.push_back(holders_[h].row);
      }
    }
    // ‖x − y‖² = ‖x‖² + ‖y‖ (‖y‖ − 2 x·y / ‖y‖). A row that was met again has a sum of 0 by then.
    scores.clear();
    for (const std::uint32_t row : met) {
      const double sum = std::exchange(sums[row], 0);
      if (sum != 0) scores.emplace_back(lengths_[row] * (lengths_[row] - 2 * sum), row);
    }
    const Index kept = std::min(size, length(scores));
    std::partial_sort(scores.begin(), scores.begin() + kept, scores.end());
    for (Index s = 0; s < kept; ++s) found[q].push_back(scores[s].second);
  }
  return found;
}

// A holder for each value, and three numbers for each column, of which there are no more.
double Postings::bytes(const Rows& references) {
  const Index values = references.stored_values();
  return 8 * real(values + 3 * std::min(values, references.cols()) + references.count());
}

}  // namespace tcakit
