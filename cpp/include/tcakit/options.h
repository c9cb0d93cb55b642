#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tcakit/views.h"

namespace tcakit {

// Model files hold these enumerators by number: add to the end only.
enum class Method : std::uint8_t { tca, sstca, jda, mida, local_tca };
inline constexpr std::array method_names{"tca", "sstca", "jda", "mida", "localtca"};

enum class KernelType : std::uint8_t {
  linear,       // x·y
  rbf,          // exp(−γ‖x − y‖²)
  laplacian,    // exp(−γ‖x − y‖₁)
  exponential,  // exp(−γ‖x − y‖₂)
  poly,         // (γ x·y + coef0)^degree
  cosine,       // x·y / ‖x‖‖y‖, and 0 for an all-zero row
  precomputed,  // X is the kernel matrix
  primal,       // X takes the place of K, so W has one row a feature
  function,     // Kernel::function
};
inline constexpr std::array kernel_names{"linear",      "rbf",    "laplacian",
                                         "exponential", "poly",   "cosine",
                                         "precomputed", "primal", "function"};

enum class Scaling : std::uint8_t {
  unit,    // each column of W has length 1; LocalTCA then gives it the scale of kernel PCA
  whiten,  // WᵀBW = I
};

// How neighbours are found. Small input is always searched exactly.
enum class NeighborSearch : std::uint8_t {
  automatic,    // approximate in a fit with landmarks, and otherwise exact
  exact,        // in quadratic time
  approximate,  // in linear time, with an estimate of the recall
};
inline constexpr std::array neighbor_search_names{"auto", "exact", "approximate"};

// Your own kernel. Given two blocks of rows A and B, it returns the A.rows × B.rows block of K. The
// blocks hold doubles, and are sparse if the fitted rows were. It must be symmetric. It is called
// on the calling thread and may throw. Copies share one function, and compare equal.
class KernelFunction {
 public:
  using Block = std::function<Matrix(const MatrixView& A, const MatrixView& B)>;

  KernelFunction() = default;
  template <class F, class = std::enable_if_t<!std::is_same_v<F, KernelFunction> &&
                                              std::is_convertible_v<F, Block>>>
  KernelFunction(F function) : block_(std::make_shared<const Block>(std::move(function))) {}

  explicit operator bool() const { return block_ && *block_; }
  bool operator==(const KernelFunction& other) const { return block_ == other.block_; }
  Matrix operator()(const MatrixView& A, const MatrixView& B) const { return (*block_)(A, B); }

 private:
  std::shared_ptr<const Block> block_;
};

struct Kernel {
  KernelType type = KernelType::rbf;
  // Unset: 1 / the median non-zero distance (squared for rbf), or 1 / features for poly.
  std::optional<double> gamma;
  double degree = 3;
  double coef0 = 1;
  // If set, it is the kernel, whatever `type` says.
  KernelFunction function{};
};

struct Options {
  Method method = Method::tca;
  // Unset: 30, or as many as exist if that is fewer.
  std::optional<Index> n_components;
  Kernel kernel;
  // A smaller value removes more of the shift between domains; a larger one keeps more variance.
  // Unset: 0.01, or 0.1 for JDA, whose MMD matrix has norm 1, or 1 for MIDA, or 1.5e-7 for
  // LocalTCA.
  std::optional<double> mu;
  Scaling scaling = Scaling::unit;

  // Unset: the exact answer. Set: the Nyström approximation on this many rows.
  std::optional<Index> n_landmarks;
  // Bytes of working memory. Unset: half of what the machine or container has free.
  std::optional<std::int64_t> max_memory;
  // The relative residual to reach. Unset: 1e-6, or 1e-4 for float32 data. With landmarks on some
  // 50,000 rows or more, it follows the error of the approximation, up to 0.03.
  std::optional<double> tol;
  // Products with K allowed for each solve.
  Index max_passes = 1000;
  // Picks the landmarks, the solver's start and LocalTCA's clusters. No other exact result depends
  // on it.
  std::uint64_t seed = 0;

  // SSTCA: the share of the objective that the labels take, from 0 to 1.
  // MIDA: the weight of the labels, if the dataset has any.
  double label_weight = 0.01;
  // SSTCA: the weight of the graph term. 0 builds no graph.
  double graph_weight = 1e-5;
  Index n_neighbors = 5;
  // SSTCA: the width of the edge weights. Unset: the root mean square edge length.
  std::optional<double> sigma;

  // JDA: the most solves. It stops sooner once the pseudo-labels repeat, or with an approximate
  // search, nearly do.
  Index max_iter = 10;
  // JDA: BDA's weight on the class terms, from 0 to 1. Unset weighs both terms alike.
  std::optional<double> balance;

  // TCA, SSTCA and JDA: remove only the shift that a change in the classes' shares cannot explain.
  // The target's shares are estimated, or given in the order of the classes' numbers. Unset: they
  // are estimated, and allowed for only if a change in them is the clear cause of the shift.
  std::optional<bool> estimate_shares{};
  std::vector<double> class_shares{};

  // For SSTCA's graph and JDA's pseudo-labels. An approximate search depends on the seed.
  NeighborSearch neighbor_search = NeighborSearch::automatic;
};

enum class Range : std::uint8_t { any, positive, not_negative, count, share };

// Calls visit(name, member, range) for each option but the kernel. The checks, the model file and
// the Python bindings all follow this list.
template <class Visit>
void for_each_option(const Visit& visit) {
  visit("method", &Options::method, Range::any);
  visit("n_components", &Options::n_components, Range::count);
  visit("mu", &Options::mu, Range::positive);
  visit("scaling", &Options::scaling, Range::any);
  visit("n_landmarks", &Options::n_landmarks, Range::count);
  visit("max_memory", &Options::max_memory, Range::count);
  visit("tol", &Options::tol, Range::positive);
  visit("max_passes", &Options::max_passes, Range::count);
  visit("seed", &Options::seed, Range::any);
  visit("label_weight", &Options::label_weight, Range::not_negative);
  visit("graph_weight", &Options::graph_weight, Range::not_negative);
  visit("n_neighbors", &Options::n_neighbors, Range::count);
  visit("sigma", &Options::sigma, Range::positive);
  visit("max_iter", &Options::max_iter, Range::count);
  visit("balance", &Options::balance, Range::share);
  visit("estimate_shares", &Options::estimate_shares, Range::any);
  visit("class_shares", &Options::class_shares, Range::share);
  visit("neighbor_search", &Options::neighbor_search, Range::any);
}

}  // namespace tcakit
