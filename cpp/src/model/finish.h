#pragma once

#include "model/route.h"
#include "model/state.h"

namespace tcakit {

void require_components(const Fitted& fitted);

// Warns of what is wrong with a result, and makes it a model but for its signs.
Model::State finish(const Context& context, const Options& options, Fitted& fitted);

// Multiplies each component by a factor, wherever the model holds it.
void scale_components(Model::State& state, const RowVec& factors);

void check_feature_names(const std::vector<std::string>& names, Index n_features);

}  // namespace tcakit
