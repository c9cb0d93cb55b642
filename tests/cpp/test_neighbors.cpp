#include "base/random.h"
#include "graph/neighbor_index.h"
#include "graph/neighbors.h"
#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;

// Just too many references for the exact search.
constexpr Index reference_count = 9000, query_count = 1500;

// Rows that vary in five directions, whatever their width.
Mat curved_rows(Index rows, Index cols, double shift) {
  Random random(rows);
  const auto draw = [&] { return random.symmetric(); };
  const Mat causes = Mat::NullaryExpr(rows, 5, draw).array() + shift;
  random = Random(0);
  const Mat mixing = Mat::NullaryExpr(5, cols, draw);
  return causes.lazyProduct(mixing).array().sin();
}

void shifted_queries_find_their_neighbours_in_any_blocks() {
  const Context context(Runtime{});
  for (const auto& [cols, k] : {std::pair<Index, Index>{10, 1}, {200, 4}}) {
    const Mat source = curved_rows(reference_count, cols, 0);
    const Mat target = curved_rows(query_count, cols, 0.7);
    const Rows references(view_of(source));
    const Rows queries(view_of(target));
    const NeighborIndex index(context, references,
                              queries.select_owned(trial_rows(query_count, k, 1)), k, {true, 1});
    const Neighbors found = index.search(context, queries);
    const Neighbors truth = neighbors_among(context, queries, references, k);
    Index hits = 0;
    for (Index e = 0; e < query_count * k; ++e) {
      const auto list = truth.indices.begin() + e / k * k;
      hits += std::count(list, list + k, found.indices[e]);
    }
    const double recall = real(hits) / real(query_count * k);
    EXPECT(recall >= 0.95 && std::abs(index.recall().value_or(0) - recall) < 0.03);

    for (const Index size : {1, 7, 300}) {
      const Neighbors block = index.search(context.serial(), queries.slice(size, size));
      EXPECT(std::equal(block.indices.begin(), block.indices.end(), &found.indices[size * k]));
    }
  }
}

void a_few_queries_are_searched_exactly() {
  const Context context(Runtime{});
  const Mat source = curved_rows(reference_count, 10, 0);
  const Rows rows(view_of(source));
  EXPECT(!NeighborIndex(context, rows, rows.slice(0, 100), 1, {true, 0}).recall());
}

void the_public_search_is_exact_unless_asked() {
  const Mat rows = curved_rows(reference_count, 10, 0);
  EXPECT(!nearest_neighbors(view_of(rows), 3).recall);
  EXPECT(nearest_neighbors(view_of(rows), 3, {}, NeighborSearch::approximate).recall > 0.95);
  EXPECT(throws<InvalidArgument>("neighbor_search", [&] {
    nearest_neighbors(view_of(rows), 3, {}, static_cast<NeighborSearch>(3));
  }));
}

}  // namespace

int main() {
  return run({{"shifted queries", shifted_queries_find_their_neighbours_in_any_blocks},
              {"few queries", a_few_queries_are_searched_exactly},
              {"public search", the_public_search_is_exact_unless_asked}});
}
