#include "predict/encoding.h"

#include "base/parallel.h"
#include "predict/tuning.h"

namespace tcakit::prediction {
namespace {

// Calls visit(feature, cell) for each feature whose column holds something other than 0.
template <class Visit>
void for_stored(const Encoding& encoding, const std::vector<Entry>& entries, const Visit& visit) {
  const auto is_before = [](const Feature& one, Index column) { return one.column < column; };
  const auto end = encoding.features.end();
  auto place = encoding.features.begin();
  for (const Entry& entry : entries) {
    if (place != end && place->column != entry.column) {
      place = std::lower_bound(place, end, entry.column, is_before);
    }
    for (; place != end && place->column == entry.column; ++place) {
      visit(place - encoding.features.begin(), entry.value);
    }
  }
}

template <class FrameOf>
Matrix dense_rows(const Context& context, const Encoding& encoding, const FrameOf& scaling_of,
                  const Rows& rows) {
  Matrix encoded(rows.count(), encoding.count());
  parallel_blocks(context, rows.count(), rows_per_task(encoded.cols), [&](Index top, Index n, int) {
    RowVec cells(rows.sparse() ? encoded.cols : rows.cols());
    std::vector<Entry> entries;
    for (Index i = top; i < top + n; ++i) {
      if (rows.sparse()) {
        cells.setZero();
        rows.read(i, entries);
        for_stored(encoding, entries, [&](Index j, double x) { cells(j) = x; });
      } else {
        rows.read(i, cells.data());
      }
      const ColumnScaling& scaling = scaling_of(i);
      for (Index j = 0; j < encoded.cols; ++j) {
        const double x = cells(rows.sparse() ? j : encoding.features[j].column);
        encoded(i, j) = scaling.value(encoding, j, x);
      }
      auto row = as_eigen(encoded).row(i);
      if (scaling.floors.size() > 0) row = row.cwiseMax(scaling.floors).cwiseMin(scaling.ceilings);
    }
  });
  return encoded;
}

void add_new_words(const Encoding& encoding, const ColumnScaling& scaling,
                   const std::vector<Entry>& entries, std::vector<Entry>& row) {
  // Such a word has no outlier bounds, and a usual one counts about 1.
  constexpr double largest = 1 / (1 - sparse_share);
  std::map<Index, double> slots;
  for (const auto& [column, x] : entries) {
    if (!std::isfinite(x) || encoding.reads(column) ||
        std::binary_search(scaling.no_words.begin(), scaling.no_words.end(), column)) {
      continue;
    }
    slots[column % encoding.word_slots] += std::clamp(x * scaling.word_factor, -largest, largest);
  }
  for (const auto& [slot, value] : slots) row.push_back({encoding.count() + slot, value});
}

SparseMatrix sparse_rows(const Context& context, const Encoding& encoding,
                         const ColumnScaling& scaling, const Rows& rows) {
  std::vector<Entry> of_zeros, entries, own, row;
  for (Index j = 0; j < encoding.count(); ++j) {
    if (const double value = scaling.value(encoding, j, 0); value != 0)
      of_zeros.push_back({j, value});
  }
  SparseMatrix encoded{rows.count(), encoding.width(), {0}, {}, {}};
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    own.clear();
    row.clear();
    for_stored(encoding, entries,
               [&](Index j, double x) { own.push_back({j, scaling.value(encoding, j, x)}); });
    // Where both lists have a feature, the union takes it from the first.
    std::set_union(own.begin(), own.end(), of_zeros.begin(), of_zeros.end(),
                   std::back_inserter(row),
                   [](const Entry& a, const Entry& b) { return a.column < b.column; });
    row.erase(std::remove_if(row.begin(), row.end(), [](const Entry& e) { return e.value == 0; }),
              row.end());
    if (scaling.word_factor > 0) add_new_words(encoding, scaling, entries, row);
    append_row(encoded, row);
  }
  return encoded;
}

// Null if a sparse row holds nothing there.
double* find_cell(OwnedRows& rows, Index row, Index column) {
  SparseMatrix& sparse = rows.sparse();
  if (sparse.rows == 0) return &rows.dense()(row, column);
  const auto first = sparse.columns.begin(), end = first + sparse.offsets[row + 1];
  const auto place = std::find(first + sparse.offsets[row], end, column);
  return place == end ? nullptr : &sparse.values[place - first];
}

}  // namespace

bool Encoding::reads(Index column) const {
  return std::binary_search(features.begin(), features.end(), Feature{column},
                            [](const Feature& a, const Feature& b) { return a.column < b.column; });
}

Index Encoding::block_rows() const {
  // A block gives every thread a tile of rows, unless that would take more than about 8 MB.
  constexpr Index fewest_rows = 16, most_values = 1 << 20;
  return mostly_zero ? most_block_rows
                     : std::clamp(most_values / count(), fewest_rows, most_block_rows);
}

double ColumnScaling::value(const Encoding& encoding, Index j, double x) const {
  const Feature& feature = encoding.features[j];
  if (feature.level == Feature::number) {
    return is_missing(j, x) ? 0 : (feature.compressed(x) - centres(j)) * factors(j);
  }
  if (feature.level <= Feature::first_effect) {
    if (!(x >= 0 && x < real(feature.sums.size()))) return 0;
    return feature.sums(std::lround(x)) / feature.counts(std::lround(x)) * factors(j);
  }
  const bool holds = feature.level == Feature::missing
                         ? is_missing(j, x)
                         : x == real(feature.level) ||
                               std::any_of(feature.spellings.begin(), feature.spellings.end(),
                                           [&](Index other) { return x == real(other); });
  return holds ? factors(j) : 0;
}

OwnedRows encode(const Context& context, const Encoding& encoding, const ColumnScaling& scaling,
                 const Rows& rows) {
  if (encoding.mostly_zero) return OwnedRows(sparse_rows(context, encoding, scaling, rows));
  return OwnedRows(
      dense_rows(context, encoding, [&](Index) -> const ColumnScaling& { return scaling; }, rows));
}

OwnedRows encode(const Context& context, const Encoding& encoding, const ColumnScaling& scaling,
                 const std::vector<ColumnScaling>& aligned, const Portion& portion,
                 const std::vector<Index>& members) {
  const Rows rows = portion.rows.select(members);
  const auto scaling_of = [&](Index k) -> const ColumnScaling& {
    return aligned[portion.domains[members[k]]];
  };
  OwnedRows encoded = aligned.empty() ? encode(context, encoding, scaling, rows)
                                      : OwnedRows(dense_rows(context, encoding, scaling_of, rows));
  for (Index j = 0; j < encoding.count(); ++j) {
    const Feature& feature = encoding.features[j];
    if (feature.level > Feature::first_effect) continue;
    const Vec labels = portion.responses(members).col(Feature::first_effect - feature.level);
    const std::vector<Index> column{feature.column};
    const Mat levels = Rows(take_columns(context, rows, column)).to_dense(context);
    for (Index k = 0; k < rows.count(); ++k) {
      double* cell = find_cell(encoded, k, j);
      if (cell == nullptr || *cell == 0) continue;
      const Index level = std::lround(levels(k, 0));
      const double own = portion.weights(members[k]);
      *cell = (feature.sums(level) - own * (labels(k) - feature.origin)) /
              (feature.counts(level) - own) * scaling.factors(j);
    }
  }
  return encoded;
}

}  // namespace tcakit::prediction
