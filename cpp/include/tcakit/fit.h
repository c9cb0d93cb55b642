#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tcakit/model.h"

namespace tcakit {

// Gives a class to every row, from the embedding and the known classes (−1 where unknown).
// Rows of weight 0 are left out.
using PseudoLabeler =
    std::function<std::vector<std::int32_t>(const MatrixView&, Span<std::int32_t>)>;

// The rows of all domains, in any order. Each span is empty or has one entry a row.
struct Dataset {
  MatrixView X;
  // Equal numbers are one domain. A negative number marks a target, where labels matter.
  Span<std::int32_t> domains;

  // Any numbers, −1 included, as class labels.
  Span<std::int32_t> classes;
  // Real targets in place of classes, one column each. NaN is an output that a labelled row lacks.
  // JDA takes none.
  MatrixView targets;
  // Non-zero where a row's label may be read. Empty: on the source rows.
  Span<std::uint8_t> labeled;
  // SSTCA: symmetric, non-negative affinities in place of the nearest-neighbour graph.
  MatrixView graph;
  // JDA: unset means the nearest labelled row, after scaling the embedded rows to unit length.
  PseudoLabeler pseudo_labeler;

  // Kept in the model and its file.
  std::vector<std::string> feature_names;

  // A whole number counts as that many copies of the row, and 0 leaves the row out.
  Span<double> weights{};
  // MIDA: a column for each continuous cause of drift, such as time, in any unit.
  MatrixView covariates{};
  // The Nyström approximation on these rows, in place of Options::n_landmarks.
  MatrixView landmarks{};
  // For the labelled rows' classes, in the order of their numbers, or for the real targets. Kept in
  // the model and its file.
  ClassNames class_names{};
  // Predictors: likewise for the domains, in the order of their numbers.
  ClassNames domain_names{};
  // Embeddings: further domains that are targets, though their numbers are not negative.
  std::vector<std::int32_t> target_domains{};
  // Predictors: the levels of each column that is a category. X holds their positions there.
  std::map<Index, std::vector<std::string>> levels{};
};

struct Embedded {
  Model model;
  Matrix embedding;  // in the order of the input's rows
};

TCAKIT_API Model fit(const Dataset& data, const Options& options = {}, const Runtime& runtime = {});

TCAKIT_API Embedded fit_transform(const Dataset& data, const Options& options = {},
                                  const Runtime& runtime = {});

// A model for each of the settings, in their order. Settings with the same kernel and landmarks
// share the kernel matrix and the solver's basis, so each further one costs a fraction of a fit.
TCAKIT_API std::vector<Model> fit_path(const Dataset& data, const std::vector<Options>& settings,
                                       const Runtime& runtime = {});

// A row, named by its domain and its position among that domain's rows.
struct DomainRow {
  Index domain;
  Index position;
};

// The landmarks that a fit draws for domains of these sizes: at least one from each.
TCAKIT_API std::vector<DomainRow> choose_landmarks(Span<Index> domain_sizes, Index n_landmarks,
                                                   std::uint64_t seed);

}  // namespace tcakit
