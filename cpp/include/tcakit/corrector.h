#pragma once

// Gives each domain's columns the units of a reference. docs/corrector.md has the model.

#include "tcakit/chunked.h"
#include "tcakit/predictor.h"

namespace tcakit {

struct CorrectorOptions {
  // A domain's number. Unset: the sources, or all domains pooled if there is no target.
  std::optional<std::int32_t> reference;
  // With `automatic` and labels, a shift is removed only as far as it seems one of measurement.
  Shift shift = Shift::measurement;
  // Picks the sample of rows.
  std::uint64_t seed = 0;
  // Empty, or a name for each covariate.
  std::vector<std::string> covariate_names{};
  // As Dataset::levels, for the covariates that are categories.
  std::map<Index, std::vector<std::string>> covariate_levels{};
};

// What a model that corrects knows, beyond what every model does.
struct CorrectorInfo {
  CorrectorOptions options;
  std::vector<std::int32_t> domains;  // in increasing order
  ClassNames domain_names;
  std::map<Index, std::vector<std::string>> levels;
  std::vector<Index> columns{};  // those that are corrected; all others pass through
  // A row for each domain. With several targets, a last one is for all of them as one.
  Matrix offsets{}, gains{};
};

// A model for Model::correct. X may hold NaN. The effects of Dataset::covariates and of
// Dataset::classes are kept.
TCAKIT_API Model fit_corrector(const Dataset& data, const CorrectorOptions& options = {},
                               const Runtime& runtime = {});
TCAKIT_API Model fit_chunked_corrector(const ChunkedDataset& data,
                                       const CorrectorOptions& options = {},
                                       const Runtime& runtime = {});

}  // namespace tcakit
