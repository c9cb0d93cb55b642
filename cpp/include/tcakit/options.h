#pragma once

#include <cstdint>
#include <optional>

#include "tcakit/views.h"

namespace tcakit {

// Model files hold these enumerators by number: add to the end only.
enum class Method : std::uint8_t { tca, sstca, jda };

enum class KernelType : std::uint8_t {
  linear,       // x·y
  rbf,          // exp(−γ‖x − y‖²)
  laplacian,    // exp(−γ‖x − y‖₁)
  exponential,  // exp(−γ‖x − y‖₂)
  poly,         // (γ x·y + coef0)^degree
  cosine,       // x·y / ‖x‖‖y‖, and 0 for an all-zero row
  precomputed,  // X is the kernel matrix
  primal,       // X takes the place of K, so W has one row a feature
};

enum class Scaling : std::uint8_t {
  unit,    // each column of W has length 1
  whiten,  // WᵀBW = I
};

struct Kernel {
  KernelType type = KernelType::rbf;
  // Unset: 1 / the median non-zero distance (squared for rbf), or 1 / features for poly.
  std::optional<double> gamma;
  double degree = 3;
  double coef0 = 1;
};

struct Options {
  Method method = Method::tca;
  // Unset: 30, or as many as exist if that is fewer.
  std::optional<Index> n_components;
  Kernel kernel;
  // A smaller value removes more of the shift between domains; a larger one keeps more variance.
  // Unset: 0.01, or 0.1 for JDA, whose MMD matrix has norm 1.
  std::optional<double> mu;
  Scaling scaling = Scaling::unit;

  // Unset: the exact answer. Set: the Nyström approximation on this many rows.
  std::optional<Index> n_landmarks;
  // Bytes of working memory. Unset: half of what the machine or container has free.
  std::optional<std::int64_t> max_memory;
  // The relative residual to reach. Unset: 1e-6, or 1e-4 for float32 data.
  std::optional<double> tol;
  // Products with K allowed for each solve.
  Index max_passes = 1000;
  // Picks the landmarks and the solver's start. An exact result does not depend on it.
  std::uint64_t seed = 0;

  // SSTCA: the share of the objective that the labels take, from 0 to 1.
  double label_weight = 0.01;
  // SSTCA: the weight of the graph term. 0 builds no graph.
  double graph_weight = 1e-5;
  Index n_neighbors = 5;
  // SSTCA: the width of the edge weights. Unset: the root mean square edge length.
  std::optional<double> sigma;

  // JDA: the most solves. It stops sooner once the pseudo-labels repeat.
  Index max_iter = 10;
  // JDA: BDA's weight on the class terms, from 0 to 1. Unset weighs both terms alike.
  std::optional<double> balance;
};

}  // namespace tcakit
