#include "predict/population.h"

#include <algorithm>
#include <string_view>

namespace tcakit::prediction {

std::vector<char> Heading::this_release() {
  const std::string_view version = TCAKIT_VERSION;
  return {version.begin(), version.end()};
}

SparseMatrix FetchRows::answer(const Context& context, const Portion& portion) const {
  SparseMatrix found;
  found.cols = portion.n_features;
  std::vector<Entry> entries;
  for (const Index number : numbers) {
    if (number < portion.first || number >= portion.first + portion.count()) continue;
    context.poll();
    portion.rows.read(number - portion.first, entries);
    append_row(found, entries);
    ++found.rows;
  }
  return found;
}

void FetchRows::join(SparseMatrix& total, const SparseMatrix& later) {
  const Rows rows(later);
  std::vector<Entry> entries;
  for (Index i = 0; i < later.rows; ++i) {
    rows.read(i, entries);
    append_row(total, entries);
  }
  total.rows += later.rows;
}

Rows Population::fetch(const std::vector<Index>& numbers) {
  if (local_) return local_->rows.select_owned(numbers);
  std::vector<Index> sorted = numbers;
  std::sort(sorted.begin(), sorted.end());
  fetched_ = ask(FetchRows{{}, sorted});
  require(fetched_.rows == length(numbers), "the chunks' rows changed during the fit");
  std::vector<Index> places;
  places.reserve(numbers.size());
  for (const Index number : numbers) {
    places.push_back(std::lower_bound(sorted.begin(), sorted.end(), number) - sorted.begin());
  }
  return Rows(fetched_).select_owned(std::move(places));
}

}  // namespace tcakit::prediction
