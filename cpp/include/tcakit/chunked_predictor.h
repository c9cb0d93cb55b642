#pragma once

// A predictor's fit on rows that are never in one place. The fit runs in one process and puts about
// ten questions to the chunks. The host carries each question there and the answers back:
//
//   ask(question) = join_answers(question, {answer(question, chunk, first_row) for each chunk})
//
// Questions and answers are bytes, which only this release of the library can read.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tcakit/chunked.h"
#include "tcakit/predictor.h"

namespace tcakit {

struct Question {
  std::string bytes;
  // If not, the chunks may leave X empty.
  bool reads_X = true;
};

// What all chunks agree on, and the way to them.
struct ChunkedDataset {
  Index n_features = 0;
  // The domains' numbers in increasing order, negative for targets. A chunk's codes are positions
  // in this list.
  std::vector<std::int32_t> domains;
  // A classifier: a name for each class code.
  ClassNames class_names;
  // A regressor: the means and standard deviations by which the chunks' targets were z-scored.
  std::vector<double> means, deviations;
  std::function<std::string(const Question&)> ask;

  // Kept in the model and its file. Either may be empty.
  std::vector<std::string> feature_names;
  ClassNames domain_names;
};

TCAKIT_API Model fit_chunked_classifier(const ChunkedDataset& data,
                                        const PredictorOptions& options = {},
                                        const Runtime& runtime = {});
TCAKIT_API Model fit_chunked_regressor(const ChunkedDataset& data,
                                       const PredictorOptions& options = {},
                                       const Runtime& runtime = {});

// `first_row` is the number of rows in the chunks before this one. With real targets, the chunk's
// classes are 0 on labelled rows and −1 on the others.
TCAKIT_API std::string answer(const Question& question, const Chunk& chunk, Index first_row,
                              const Runtime& runtime = {});

// The answers of consecutive chunks as one. They may be joined in stages, but must stay in order.
TCAKIT_API std::string join_answers(const Question& question,
                                    const std::vector<std::string>& answers);

// A hash of each row's features, domain and label. A fit in memory merges equal rows. To get the
// same model, give the first row with each hash the weight of them all, and the others weight 0.
TCAKIT_API std::vector<std::uint64_t> fingerprints(const Chunk& chunk, Index n_domains,
                                                   Index n_labels, const Runtime& runtime = {});

}  // namespace tcakit
