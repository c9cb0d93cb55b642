#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tcakit/model.h"

namespace tcakit {

// A row, named by its domain and its position among that domain's rows.
struct DomainRow {
  Index domain;
  Index position;
};

// The landmarks that fit() draws for domains of these sizes: at least one from each.
TCAKIT_API std::vector<DomainRow> choose_landmarks(Span<Index> domain_sizes, Index n_landmarks,
                                                   std::uint64_t seed);

// Some of the rows, with codes that mean the same in every chunk.
struct Chunk {
  MatrixView X;
  Span<std::int32_t> domains;  // 0 to n_domains − 1
  Span<std::int32_t> classes;  // SSTCA: 0 to n_labels − 1, or −1 for an unlabelled row
  MatrixView targets;          // or n_labels columns, z-scored over all labelled rows, else 0
  Span<double> weights{};
  MatrixView covariates{};  // MIDA
};

// A Nyström fit of rows that are never in one place: TCA, MIDA, or SSTCA with graph_weight = 0.
// Vectors from different chunks, or machines, are to be added element by element:
//
//   draft = solve(Σ sums(chunk));   model = orient(draft, Σ skew(draft, chunk))
//
// The second sweep only fixes the signs of the components.
class TCAKIT_API ChunkedFit {
 public:
  // An unset gamma is chosen from the landmarks; resolve_gamma gives the one that fit() uses.
  ChunkedFit(const MatrixView& landmarks, Index n_domains, Index n_labels, const Options& options,
             const Runtime& runtime = {}, Index n_covariates = 0);

  std::vector<double> sums(const Chunk& chunk, const Runtime& runtime = {}) const;
  Model solve(Span<double> total, const std::vector<std::string>& feature_names = {},
              const Runtime& runtime = {}) const;
  std::vector<double> skew(const Model& draft, const MatrixView& X, const Runtime& runtime = {},
                           Span<double> weights = {}) const;
  Model orient(const Model& draft, Span<double> total) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tcakit
