#pragma once

// Fits on rows that are never in one place. A fit runs in one process and puts questions to the
// chunks. The host carries each question there and the answers back:
//
//   ask(question) = join_answers(question, {answer(question, chunk, first_row) for each chunk})
//
// Questions and answers are bytes, which only this release of the library can read.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tcakit/fit.h"

namespace tcakit {

// Some of the rows, with codes that mean the same in every chunk.
struct Chunk {
  MatrixView X;
  Span<std::int32_t> domains;  // positions in ChunkedDataset::domains
  // Positions in ChunkedDataset::class_names, or 0 with real targets. −1 marks an unlabelled row.
  Span<std::int32_t> classes;
  MatrixView targets;  // as in Dataset
  Span<double> weights{};
  MatrixView covariates{};  // MIDA

  // A question cannot carry code, so the host gives these wherever the fit uses them: the function
  // of Options::kernel, and the classifier that ChunkedDataset::train made last.
  KernelFunction kernel{};
  std::function<std::vector<std::int32_t>(const MatrixView& embedding)> classify{};
};

struct Question {
  std::string bytes;
  // If not, the chunks may leave X empty.
  bool reads_X = true;
  // If so, a chunk whose rows all have labels may leave X empty.
  bool unlabelled_only = false;
};

// What all chunks agree on, and the way to them.
struct ChunkedDataset {
  Index n_features = 0;
  // The domains' numbers in increasing order, negative for targets.
  std::vector<std::int32_t> domains;
  // A name for each class or, optionally, for each real target.
  ClassNames class_names;
  Index n_outputs = 0;  // the columns of real targets
  Index n_covariates = 0;
  std::function<std::string(const Question&)> ask;

  // These are as in Dataset.
  std::vector<std::string> feature_names;
  ClassNames domain_names;
  MatrixView landmarks{};
  std::vector<std::int32_t> target_domains{};
  // JDA: trains the host's own classifier on a sample of embedded rows, with their classes and
  // weights. Unset: pseudo-labels come from the nearest labelled row.
  std::function<void(const MatrixView&, Span<std::int32_t>, Span<double>)> train{};
  std::map<Index, std::vector<std::string>> levels{};  // as in Dataset
};

// An embedding. Without landmarks it is exact, and is refused unless the kernel has a low rank on
// these rows. SSTCA must have graph_weight = 0, and class shares need classes, not real targets.
TCAKIT_API Model fit_chunked(const ChunkedDataset& data, const Options& options,
                             const Runtime& runtime = {});

// `first_row` is the number of rows in the chunks before this one.
TCAKIT_API std::string answer(const Question& question, const Chunk& chunk, Index first_row,
                              const Runtime& runtime = {});

// The answers of consecutive chunks as one. They may be joined in stages, but must stay in order.
TCAKIT_API std::string join_answers(const Question& question,
                                    const std::vector<std::string>& answers);

}  // namespace tcakit
