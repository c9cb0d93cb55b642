#include "predict/neighbourhood.h"

#include <numeric>

#include "base/input.h"
#include "graph/laplacian.h"
#include "graph/neighbors.h"
#include "kernel/gamma.h"
#include "linalg/multiply.h"
#include "population/strata.h"

namespace tcakit::prediction {
namespace {

constexpr Index mixed_rows = 3, searched_neighbors = 16;

// A number for a row that looks random, and that cannot be told without the row itself. Rounding
// barely moves it, and the order of the rows does not.
double phase_of(const std::vector<Entry>& row, std::uint64_t seed) {
  constexpr double turns = 20;
  double phase = 0, squares = 1;
  for (const Entry& entry : row) {
    phase += entry.value * Random(Random(seed).next() + entry.column).symmetric();
    squares += entry.value * entry.value;
  }
  return turns * (1 + phase / std::sqrt(squares));
}

}  // namespace

Neighbourhood::Neighbourhood(const Context& context, const Block& block, const Tuning& tuning)
    : block_(block), originals_(block.rows().count()) {
  const Rows rows = block.rows();
  if (!first_distinct_row(context, rows)) return;
  k_ = std::min(searched_neighbors, rows.count() - 1);
  neighbors_ = neighbors_within(context, rows, k_);
  const double typical =
      1 / with_gamma(context, rows, {KernelType::exponential, {}}).gamma.value_or(1);
  // A copy of a copy counts as long as the steps back to the original add up to no more than this.
  std::vector<double> reach(rows.count(), tuning.copy_distance * typical);
  std::iota(originals_.begin(), originals_.end(), 0);
  std::vector<bool> is_placed(rows.count());
  for (Index first = 0; first < rows.count(); ++first) {
    if (is_placed[first]) continue;
    is_placed[first] = true;
    for (std::vector<Index> waiting{first}; !waiting.empty();) {
      const Index i = waiting.back();
      waiting.pop_back();
      for (Index e = i * k_; e < (i + 1) * k_; ++e) {
        const Index other = neighbors_.indices[e];
        const double left = reach[i] - std::sqrt(neighbors_.squared_distances[e]);
        if (left < 0 || is_placed[other]) continue;
        is_placed[other] = true;
        originals_[other] = first;
        reach[other] = left;
        waiting.push_back(other);
      }
    }
  }
}

// The row and its nearest neighbours. If those are all copies, any rows from `start` on will do.
std::vector<Index> Neighbourhood::partners(Index row, Index start) const {
  std::vector<Index> found{row};
  const Index count = length(originals_);
  for (Index step = 0; step < k_ + count && length(found) < mixed_rows; ++step) {
    const Index other = step < k_ ? neighbors_.indices[row * k_ + step] : (start + step) % count;
    const auto is_copy = [&](Index one) { return originals_[one] == originals_[other]; };
    if (std::none_of(found.begin(), found.end(), is_copy)) found.push_back(other);
  }
  return found;
}

Block Neighbourhood::landmarks(const Context& context, Index count, std::uint64_t seed,
                               std::vector<std::vector<Entry>>* recipes) const {
  const Rows rows = block_.rows();
  Random random(seed);
  const std::vector<Index> chosen = random_positions(rows.count(), count, random);
  SparseMatrix mixtures{length(chosen), rows.cols(), {0}, {}, {}};
  std::vector<Entry> entries, sum, next;
  for (const Index row : chosen) {
    const std::vector<Index> mixed = partners(row, random.below(rows.count()));
    Vec parts(length(mixed));
    rows.read(row, entries);
    const double phase = phase_of(entries, seed);
    for (Index k = 0; k < parts.size(); ++k) parts(k) = 1 + std::sin(real(k + 1) * phase) / 2;
    parts(0) += 1;  // Rows that are each other's neighbours then still give unlike mixtures.
    parts /= parts.sum();
    sum.clear();
    if (recipes != nullptr) recipes->emplace_back();
    for (Index k = 0; k < parts.size(); ++k) {
      if (recipes != nullptr) recipes->back().push_back({originals_[mixed[k]], parts(k)});
      rows.read(mixed[k], entries);
      next.clear();
      merge_entries(sum, entries, [&](Index column, double earlier, double value) {
        next.push_back({column, earlier + parts(k) * value});
      });
      sum.swap(next);
    }
    append_row(mixtures, sum);
  }
  if (rows.sparse()) return Block(std::move(mixtures));
  return Block(to_matrix(Rows(mixtures).to_dense(context)));
}

SparseMatrix graph_of(const Context& context, const Block& block, const Tuning& tuning) {
  context.enter("graph");
  const Index count = block.rows().count();
  // A small sample has fewer neighbours, since they would span its classes.
  const auto k =
      static_cast<Index>(std::min(real(count) / tuning.rows_per_neighbor, tuning.neighbors));
  if (k == 0) return {};
  Neighbors neighbors = neighbors_within(context, block.rows(), k);
  // An edge of length 0 has weight 1.
  std::fill(neighbors.squared_distances.begin(), neighbors.squared_distances.end(), 0.0);
  SparseMatrix laplacian = heat_laplacian(context, neighbors, 1.0);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index i = 0; i < count; ++i) {
      for (std::int64_t e = laplacian.offsets[i]; e < laplacian.offsets[i + 1]; ++e) {
        visit(i, laplacian.columns[e], laplacian.values[e]);
      }
    }
  };
  Vec degrees(count);
  for_each_entry([&](Index i, Index j, double value) {
    if (i == j) degrees(i) = value;
  });
  for_each_entry(
      [&](Index i, Index j, double& value) { value /= std::sqrt(degrees(i) * degrees(j)); });
  return laplacian;
}

Mat roughness(const Context& context, const SparseMatrix& graph, Mat features) {
  if (graph.rows == 0) return {};
  add_to_rows(context, column_sums(context, features) / -real(features.rows()), features);
  Mat differences(features.rows(), features.cols());
  multiply(context, graph, features, differences);
  return symmetric_product(context, features.transpose(), differences) / real(features.rows());
}

}  // namespace tcakit::prediction
