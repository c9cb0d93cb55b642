#pragma once

#include <optional>
#include <vector>

#include "tcakit/options.h"
#include "tcakit/runtime.h"

namespace tcakit {

// k(x, y) for each row x of X and y of Y. An unset gamma is chosen from Y, as a fit on Y would.
TCAKIT_API Matrix kernel_matrix(const MatrixView& X, const MatrixView& Y, const Kernel& kernel = {},
                                const Runtime& runtime = {});
TCAKIT_API void kernel_matrix(const MatrixView& X, const MatrixView& Y, const OutputView& out,
                              const Kernel& kernel = {}, const Runtime& runtime = {});

// The kernel with its gamma set as a fit on X would set it.
TCAKIT_API Kernel resolve_gamma(const MatrixView& X, const Kernel& kernel,
                                const Runtime& runtime = {}, Span<double> weights = {});

// The rows of a matrix of this shape from which the default gamma is taken.
TCAKIT_API std::vector<Index> gamma_sample(Index rows, Index cols);

// Row i's neighbours are entries i·k to (i + 1)·k, nearest first.
struct Neighbors {
  Index k = 0;
  std::vector<Index> indices;
  std::vector<double> squared_distances;
  // If the search was approximate: the share of the true neighbours found, estimated on a sample.
  std::optional<double> recall{};
};

// Euclidean. A row is not its own neighbour. The exact search gives a tie to the lower index. The
// approximate one gives true distances, and the same result on any number of threads.
TCAKIT_API Neighbors nearest_neighbors(const MatrixView& X, Index n_neighbors,
                                       const Runtime& runtime = {},
                                       NeighborSearch search = NeighborSearch::exact,
                                       std::uint64_t seed = 0);

// D − M, with Mᵢⱼ = exp(−‖xᵢ − xⱼ‖² / 2σ²) where either row is a neighbour of the other.
// An unset sigma is the root mean square edge length.
TCAKIT_API SparseMatrix knn_laplacian(const MatrixView& X, Index n_neighbors,
                                      std::optional<double> sigma = {}, const Runtime& runtime = {},
                                      NeighborSearch search = NeighborSearch::exact,
                                      std::uint64_t seed = 0);

}  // namespace tcakit
