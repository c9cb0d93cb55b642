#pragma once

// A predictor's records, which docs/model-file.md lists too. Their names keep their meaning for
// good.

#include <optional>
#include <vector>

#include "predict/predictor.h"
#include "storage/layout.h"

namespace tcakit {

// A predictor as it was read: unchecked, and with its scorers' anchors still apart.
struct StoredPredictor {
  prediction::Predictor predictor;
  std::vector<StoredAnchors> anchors;
};

void write_predictor(RecordWriter& writer, const prediction::Predictor& predictor);

// Empty if the records are an embedding's.
std::optional<StoredPredictor> read_predictor(RecordReader& reader);

// Makes it the state's predictor, or throws InvalidArgument.
void restore_predictor(const Context& context, StoredPredictor stored, Model::State& state);

}  // namespace tcakit
