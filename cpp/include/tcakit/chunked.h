#pragma once

#include <cstdint>
#include <functional>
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
  Span<std::int32_t> classes;  // 0 to n_labels − 1, or −1 for an unlabelled row
  MatrixView targets;          // or n_labels columns, z-scored over all labelled rows, else 0
  Span<double> weights{};
  MatrixView covariates{};  // MIDA
};

// What JDA and class shares need to know of the codes.
struct ChunkRoles {
  Index n_targets = 0;     // the first so many domains
  ClassNames class_names;  // kept in the model; empty, or one for each class
};

// JDA: the positions, among so many unlabelled rows, of those on which the search is tried.
TCAKIT_API std::vector<Index> choose_trial_rows(Index n_unlabelled, std::uint64_t seed);

// JDA: how the chunks' unlabelled rows get their classes after each solve.
struct PseudoLabeling {
  // The references: labelled rows, all or a sample, and the trial rows with the class −1.
  MatrixView X;
  Span<std::int32_t> classes;
  // Given a draft and its embedding of the references, gives Σ pseudo_sums over the chunks.
  std::function<std::vector<double>(const Model& draft, const MatrixView& embedding)> sums;
  // False if `sums` takes the classes from a classifier other than nearest_classes.
  bool by_nearest = true;
};

// A Nyström fit of rows that are never in one place. SSTCA must have graph_weight = 0, and class
// shares need classes rather than real targets.
// Vectors from different chunks, or machines, are to be added element by element:
//
//   draft = solve(Σ sums(chunk));   model = orient(draft, Σ skew(draft, chunk))
//
// The second sweep only fixes the signs of the components.
class TCAKIT_API ChunkedFit {
 public:
  // An unset gamma is chosen from the landmarks; resolve_gamma gives the one that fit() uses.
  ChunkedFit(const MatrixView& landmarks, Index n_domains, Index n_labels, const Options& options,
             const Runtime& runtime = {}, Index n_covariates = 0, const ChunkRoles& roles = {});

  std::vector<double> sums(const Chunk& chunk, const Runtime& runtime = {}) const;
  Model solve(Span<double> total, const std::vector<std::string>& feature_names = {},
              const Runtime& runtime = {}, const PseudoLabeling& labeling = {}) const;
  std::vector<double> skew(const Model& draft, const MatrixView& X, const Runtime& runtime = {},
                           Span<double> weights = {}) const;
  Model orient(const Model& draft, Span<double> total) const;

  // JDA: a class for each row of `embedding`, from the embedded references and their classes.
  std::vector<std::int32_t> nearest_classes(const MatrixView& references,
                                            Span<std::int32_t> classes, const MatrixView& embedding,
                                            const Runtime& runtime = {}) const;
  // JDA: the sums of some unlabelled rows, whose pseudo-labels are given as their classes.
  std::vector<double> pseudo_sums(const Chunk& unlabelled, const Runtime& runtime = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tcakit
