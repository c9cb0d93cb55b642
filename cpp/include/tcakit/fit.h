#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tcakit/model.h"

namespace tcakit {

// Gives a class to every row, from the embedding and the known classes (−1 where unknown).
using PseudoLabeler =
    std::function<std::vector<std::int32_t>(const MatrixView&, Span<std::int32_t>)>;

// The rows of all domains, in any order. Each span is empty or has one entry a row.
struct Dataset {
  MatrixView X;
  // Equal numbers are one domain. For SSTCA and JDA a negative number marks a target.
  Span<std::int32_t> domains;

  // SSTCA and JDA: any numbers, −1 included, as class labels.
  Span<std::int32_t> classes;
  // SSTCA: real targets in place of classes, one column each.
  MatrixView targets;
  // Non-zero where a row's label may be read. Empty: on the source rows.
  Span<std::uint8_t> labeled;
  // SSTCA: symmetric, non-negative affinities in place of the nearest-neighbour graph.
  MatrixView graph;
  // JDA: unset means the nearest labelled row, after scaling the embedded rows to unit length.
  PseudoLabeler pseudo_labeler;

  // Kept in the model and its file.
  std::vector<std::string> feature_names;
};

struct Embedded {
  Model model;
  Matrix embedding;  // in the order of the input's rows
};

TCAKIT_API Model fit(const Dataset& data, const Options& options = {}, const Runtime& runtime = {});

TCAKIT_API Embedded fit_transform(const Dataset& data, const Options& options = {},
                                  const Runtime& runtime = {});

}  // namespace tcakit
