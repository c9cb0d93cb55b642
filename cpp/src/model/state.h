#pragma once

#include "model/mapping.h"
#include "tcakit/model.h"

namespace tcakit {

struct Model::State {
  Options options;
  Mapping mapping;
  std::vector<double> eigenvalues;
  Matrix eigenvectors;  // empty where they are the mapping's weights
  std::vector<std::string> feature_names;
  Report report;
};

}  // namespace tcakit
