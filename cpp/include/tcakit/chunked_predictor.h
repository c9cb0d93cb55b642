#pragma once

// The predictors' fits on rows in chunks, by the questions and answers of chunked.h.

#include <cstdint>
#include <vector>

#include "tcakit/chunked.h"
#include "tcakit/predictor.h"

namespace tcakit {

TCAKIT_API Model fit_chunked_classifier(const ChunkedDataset& data,
                                        const PredictorOptions& options = {},
                                        const Runtime& runtime = {});
TCAKIT_API Model fit_chunked_regressor(const ChunkedDataset& data,
                                       const PredictorOptions& options = {},
                                       const Runtime& runtime = {});

// Model::for_domain on chunks, whose domains are all 0 and whose unlabelled rows have the class −1.
// Of the dataset, only n_features, ask, any further class_names and a corrector's n_covariates
// are read.
TCAKIT_API Model for_chunked_domain(const Model& model, const ChunkedDataset& data,
                                    const std::optional<PredictorOptions>& options = {},
                                    const Runtime& runtime = {});

// A fit in memory merges equal rows. To get the same model from chunks, bring equal fingerprints
// together and give their rows the weights of merge_copies.

// A hash of each row's features, domain and label.
TCAKIT_API std::vector<std::uint64_t> fingerprints(const Chunk& chunk, Index n_domains,
                                                   Index n_labels, const Runtime& runtime = {});

// New weights: the first row with each hash has that of them all, and the others have 0.
TCAKIT_API std::vector<double> merge_copies(Span<std::uint64_t> hashes, Span<double> weights = {});

}  // namespace tcakit
