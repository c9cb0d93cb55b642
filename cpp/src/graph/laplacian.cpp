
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

// A row of weight s stands for max(s, 1) copies, each of weight min(s, 1).
double copies_of(double weight) { return std::max(weight, 1.0); }
double share_of(double weight) { return std::min(weight, 1.0); }

// How many copies of each neighbour are among a copy's k nearest. The row's own copies come first.
std::vector<double> copies_reached(const Neighbors& neighbors, Index k, Span<double> weights) {
  std::vector<double> reached(neighbors.indices.size());
  for (Index i = 0; i < weights.size; ++i) {
    double places = std::max(real(k) + 1 - copies_of(weights[i]), 0.0);
    for (Index e = i * neighbors.k; e < (i + 1) * neighbors.k; ++e) {
      reached[e] = std::min(places, copies_of(weights[neighbors.indices[e]]));
      places -= reached[e];
    }
  }
  return reached;
}

// The directed edges, of length 0, that join the copies of one row to each other.
double edges_among_copies(Index k, Span<double> weights) {
  double edges = 0;
  for (const double weight : weights) {
    const double clique = std::min(copies_of(weight), real(k + 1));
    edges += clique * (clique - 1) + 2 * (copies_of(weight) - clique) * real(k);
  }
  return edges;
}

}  // namespace

SparseMatrix heat_laplacian(const Context& context, const Neighbors& neighbors,
                            std::optional<double> sigma, Span<double> weights, Index k) {
  SparseMatrix directed;
  directed.rows = directed.cols = length(neighbors.indices) / neighbors.k;
  directed.columns.assign(neighbors.indices.begin(), neighbors.indices.end());
  directed.values = neighbors.squared_distances;
  for (Index i = 1; i <= directed.rows; ++i) directed.offsets.push_back(i * neighbors.k);

  // Transposing sorts each row's columns. An edge listed from both ends has one length.
  SparseMatrix edges = symmetrised(context, transposed(directed),
                                   [](Index, Index, double a, double b) { return std::max(a, b); });
  const Eigen::Map<Vec> squared_lengths(edges.values.data(), length(edges.values));
  Vec multiplicities = Vec::Ones(squared_lengths.size());
  if (!weights.empty()) {
    directed.values = copies_reached(neighbors, k, weights);
    // All of j's copies reach a copies of i, all of i's reach b of j, and a·b edges are in both.
    const auto edges_between = [&](Index i, Index j, double a, double b) {
      return (copies_of(weights[j]) * a + copies_of(weights[i]) * b - a * b) *
             share_of(weights[i]) * share_of(weights[j]);
    };
    const SparseMatrix counts = symmetrised(context, transposed(directed), edges_between);
    multiplicities = Eigen::Map<const Vec>(counts.values.data(), length(counts.values));
  }
  const double edge_count = multiplicities.sum() + edges_among_copies(k, weights);
  const double variance =
      sigma ? *sigma * *sigma : squared_lengths.dot(multiplicities) / edge_count;
  for (Index e = 0; e < multiplicities.size(); ++e) {
    double& value = edges.values[e];
    value = multiplicities(e) * (value > 0 ? std::exp(-value / (2 * variance)) : 1);
  }
  return laplacian_of(edges);
}

SparseMatrix given_laplacian(const Context& context, const MatrixView& affinities, Index size,
                             Span<Index> kept, Span<double> weights) {
  require(affinities.rows == size && affinities.cols == size, "graph has shape (", affinities.rows,
          ", ", affinities.cols, "); it must be (", size, ", ", size, "), a row for each row of X");
  check_matrix(context, affinities, "graph");
  const auto checked_mean = [&](Index i, Index j, double a, double b) {
    require(a >= 0 && b >= 0, "graph has the negative weight ", std::min(a, b), " between rows ", i,
            " and ", j, "; give affinities, not a Laplacian");
    require(std::abs(a - b) <= 1e-6 * std::max(a, b), "graph must be symmetric, but (", i, ", ", j,
            ") is ", a, " and (", j, ", ", i, ") is ", b);
    return (a + b) / 2 * weight_at(weights, i) * weight_at(weights, j);
  };
  const Rows rows(affinities);
  const SparseMatrix given =
      kept.empty() ? rows.to_sparse(context) : take_columns(context, rows.select(kept), kept);
  return laplacian_of(symmetrised(context, given, checked_mean));
}

SparseMatrix knn_laplacian(const MatrixView& X, Index n_neighbors, std::optional<double> sigma,
                           const Runtime& runtime, NeighborSearch search, std::uint64_t seed) {
  if (sigma) check_positive(*sigma, "sigma");
  return heat_laplacian(Context(runtime), nearest_neighbors(X, n_neighbors, runtime, search, seed),
                        sigma);
}

}  // namespace tcakit
