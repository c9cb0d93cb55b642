#include "base/columns.h"

#include <algorithm>

namespace tcakit {

std::vector<Index> used_columns(const Context& context, const Rows& rows) {
  std::vector<Index> columns;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    for (const Entry& entry : entries) columns.push_back(entry.column);
  }
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  columns.shrink_to_fit();
  return columns;
}

SparseMatrix take_columns(const Context& context, const Rows& rows, Span<Index> columns) {
  SparseMatrix taken;
  taken.rows = rows.count();
  taken.cols = columns.size;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    const Index* place = columns.begin();
    for (const Entry& entry : entries) {
      place = std::lower_bound(place, columns.end(), entry.column);
      if (place == columns.end() || *place != entry.column) continue;
      taken.columns.push_back(place - columns.begin());
      taken.values.push_back(entry.value);
    }
    taken.offsets.push_back(length(taken.values));
  }
  return taken;
}

}  // namespace tcakit
