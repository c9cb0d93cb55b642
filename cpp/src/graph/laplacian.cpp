#include "graph/laplacian.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "graph/neighbors.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

void read_row(const SparseMatrix& matrix, Index i, std::vector<Entry>& out) {
  out.clear();
  for (std::int64_t e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
    out.push_back({matrix.columns[e], matrix.values[e]});
  }
}

// The union of M's and Mᵀ's entries off the diagonal, with values combine(i, j, mᵢⱼ, mⱼᵢ).
template <class Combine>
SparseMatrix symmetrised(const Context& context, const SparseMatrix& matrix,
                         const Combine& combine) {
  const SparseMatrix mirrored = transposed(matrix);
  SparseMatrix result;
  result.rows = result.cols = matrix.rows;
  std::vector<Entry> row;
  std::vector<Entry> column;
  for (Index i = 0; i < matrix.rows; ++i) {
    if (i % 1024 == 0) context.poll();
    read_row(matrix, i, row);
    read_row(mirrored, i, column);
    merge_entries(row, column, [&](Index j, double a, double b) {
      if (i == j) return;
      result.columns.push_back(j);
      result.values.push_back(combine(i, j, a, b));
    });
    result.offsets.push_back(length(result.values));
  }
  return result;
}

SparseMatrix laplacian_of(const SparseMatrix& affinities) {
  SparseMatrix result;
  result.rows = result.cols = affinities.rows;
  result.columns.reserve(affinities.columns.size() + affinities.rows);
  result.values.reserve(affinities.columns.size() + affinities.rows);
  for (Index i = 0; i < affinities.rows; ++i) {
    double degree = 0;
    std::int64_t e = affinities.offsets[i];
    const auto copy_below = [&](Index bound) {
      for (; e < affinities.offsets[i + 1] && affinities.columns[e] < bound; ++e) {
        result.columns.push_back(affinities.columns[e]);
        result.values.push_back(-affinities.values[e]);
        degree += affinities.values[e];
      }
    };
    copy_below(i);
    const Index diagonal = length(result.values);
    result.columns.push_back(i);
    result.values.push_back(0);
    copy_below(affinities.cols);
    result.values[diagonal] = degree;
    result.offsets.push_back(length(result.values));
  }
  return result;
}

}  // namespace

SparseMatrix heat_laplacian(const Context& context, const Neighbors& neighbors,
                            std::optional<double> sigma) {
  SparseMatrix directed;
  directed.rows = directed.cols = length(neighbors.indices) / neighbors.k;
  directed.columns.assign(neighbors.indices.begin(), neighbors.indices.end());
  directed.values = neighbors.squared_distances;
  for (Index i = 1; i <= directed.rows; ++i) directed.offsets.push_back(i * neighbors.k);

  // Transposing sorts each row's columns. An edge listed from both ends has one length.
  SparseMatrix edges = symmetrised(context, transposed(directed),
                                   [](Index, Index, double a, double b) { return std::max(a, b); });
  Eigen::Map<Vec> squared_lengths(edges.values.data(), length(edges.values));
  const double variance = sigma ? *sigma * *sigma : squared_lengths.mean();
  for (double& value : edges.values) value = value > 0 ? std::exp(-value / (2 * variance)) : 1;
  return laplacian_of(edges);
}

SparseMatrix given_laplacian(const Context& context, const MatrixView& affinities, Index size) {
  require(affinities.rows == size && affinities.cols == size, "graph has shape (", affinities.rows,
          ", ", affinities.cols, "); it must be (", size, ", ", size, "), a row for each row of X");
  check_matrix(context, affinities, "graph");
  const auto checked_mean = [](Index i, Index j, double a, double b) {
    require(a >= 0 && b >= 0, "graph has the negative weight ", std::min(a, b), " between rows ", i,
            " and ", j, "; give affinities, not a Laplacian");
    require(std::abs(a - b) <= 1e-6 * std::max(a, b), "graph must be symmetric, but (", i, ", ", j,
            ") is ", a, " and (", j, ", ", i, ") is ", b);
    return (a + b) / 2;
  };
  return laplacian_of(symmetrised(context, Rows(affinities).to_sparse(context), checked_mean));
}

SparseMatrix knn_laplacian(const MatrixView& X, Index n_neighbors, std::optional<double> sigma,
                           const Runtime& runtime) {
  if (sigma) check_positive(*sigma, "sigma");
  return heat_laplacian(Context(runtime), nearest_neighbors(X, n_neighbors, runtime), sigma);
}

}  // namespace tcakit
