#pragma once

// A predictor's records, which docs/model-file.md lists too. Their names keep their meaning for
// good.

#include <memory>

#include "predict/predictor.h"
#include "storage/layout.h"

namespace tcakit {

void write_predictor(RecordWriter& writer, const prediction::Predictor& predictor);

// Null if the records are an embedding's. What was read is refused with InvalidArgument.
std::shared_ptr<const prediction::Predictor> read_predictor(const Context& context,
                                                            RecordReader& reader,
                                                            const Model::State& state);

// The parts and heads of a predictor that release 0.1.0 stored, as so many views.
void read_views(const Context& context, RecordReader& reader, Index views,
                prediction::Predictor& predictor);

// These refuse what a damaged file holds, with InvalidArgument.
std::shared_ptr<const prediction::Basis> checked_basis(const Context& context, KernelType type,
                                                       double gamma, OwnedRows landmarks);
void check_predictor(const prediction::Predictor& predictor, const Model::State& state);

}  // namespace tcakit
