#pragma once

#include "data/training_set.h"
#include "model/state.h"
#include "space/space.h"

namespace tcakit {

// The last step of a fit in memory: fixes the components' signs, and gives the model with the
// embedding of all the dataset's rows, if that is to be kept.
Embedded embed_and_orient(const Context& context, const TrainingSet& set, Model::State state,
                          Fitted& fitted, bool keep_embedding);

}  // namespace tcakit
