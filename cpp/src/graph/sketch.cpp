#include <unordered_map>

#include "base/parallel.h"
#include "graph/approximate.h"
#include "linalg/factor.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

// The components need only be roughly right, since the shortlist is ranked by true distances.
constexpr Index sketch_samples = 1536;
constexpr int power_steps = 2;
constexpr Index most_sparse_columns = 1024;
constexpr Index sketch_block = 96;

// In increasing order. Column 0 stands in if the sample holds no value.
std::vector<Index> commonest_columns(const Rows& sample) {
  std::unordered_map<Index, Index> counts{{0, 0}};
  std::vector<Entry> entries;
  for (Index i = 0; i < sample.count(); ++i) {
    sample.read(i, entries);
    for (const Entry& entry : entries) ++counts[entry.column];
  }
  std::vector<std::pair<Index, Index>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [column, count] : counts) ranked.emplace_back(-count, column);
  std::sort(ranked.begin(), ranked.end());
  std::vector<Index> columns(std::min(length(ranked), most_sparse_columns));
  for (Index c = 0; c < length(columns); ++c) columns[c] = ranked[c].second;
  std::sort(columns.begin(), columns.end());
  return columns;
}

}  // namespace

// Subspace iteration, on one thread so that its rounding is always the same.
Sketch::Sketch(const Context& context, const Rows& rows, std::uint64_t seed) {
  const Context serial = context.serial();
  const Rows sample = rows.select_owned(spread_sample(rows.count(), sketch_samples, seed));
  if (rows.sparse()) columns_ = commonest_columns(sample);
  const Rows start = rows.select_owned(spread_sample(rows.count(), most_components, seed));
  centre_.setZero(rows.sparse() ? length(columns_) : rows.cols());
  centre_ = dense_centre(Rows(view_of(read(start).values)));

  // Rows count by their direction alone, so that outliers do not take all the components.
  const auto directions = [this](const Rows& some) {
    Mat block = read(some).values;
    for (Index i = 0; i < block.rows(); ++i) block.row(i).normalize();
    return block;
  };
  basis_ = directions(start).transpose();
  for (int step = 0; step < power_steps && basis_.cols() > 0; ++step) {
    Mat image = Mat::Zero(basis_.rows(), basis_.cols());
    for (Index first = 0; first < sample.count(); first += sketch_block) {
      context.poll();
      const Mat block =
          directions(sample.slice(first, std::min(sketch_block, sample.count() - first)));
      add_product(serial, block.transpose(), product(serial, block, basis_), image);
    }
    basis_ = PivotedQr(serial, std::move(image)).basis(serial);
  }
}

Sketch::SplitRows Sketch::read(const Rows& rows) const {
  SplitRows block{Mat(rows.count(), centre_.size()), Vec::Zero(rows.count())};
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    auto values = block.values.row(i);
    if (columns_.empty()) {
      rows.read(i, values.data());
    } else {
      values.setZero();
      rows.read(i, entries);
      auto place = columns_.begin();
      for (const Entry& entry : entries) {
        while (place != columns_.end() && *place < entry.column) ++place;
        if (place != columns_.end() && *place == entry.column) {
          values(place - columns_.begin()) = entry.value;
        } else {
          block.outside(i) += entry.value * entry.value;
        }
      }
    }
    values -= centre_;
  }
  return block;
}

Mat Sketch::points(const Context& context, const Rows& rows) const {
  const Index components = basis_.cols();
  Mat points(rows.count(), components + 1);
  parallel_blocks(context, rows.count(), sketch_block, [&](Index first, Index count, int) {
    const SplitRows block = read(rows.slice(first, count));
    auto leading = points.block(first, 0, count, components);
    if (components > 0) multiply(context.serial(), block.values, basis_, leading);
    for (Index i = 0; i < count; ++i) {
      const double rest = block.values.row(i).squaredNorm() - leading.row(i).squaredNorm();
      points(first + i, components) = std::sqrt(std::max(rest, 0.0) + block.outside(i));
    }
  });
  return points;
}

// The basis, its image, and the copies that the QR factorisation makes.
double Sketch::bytes(const Rows& rows) {
  return 5 * 8 * real(most_components) * real(rows.sparse() ? most_sparse_columns : rows.cols());
}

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
