#pragma once

#include <mutex>

#include "kernel/mapping.h"

namespace tcakit {

namespace prediction {
struct Predictor;
}

// A matrix that is made when it is first asked for. A copy starts empty again.
class LazyMatrix {
 public:
  LazyMatrix() = default;
  LazyMatrix(const LazyMatrix& /*other*/) {}
  LazyMatrix& operator=(const LazyMatrix&) = delete;
  ~LazyMatrix() = default;

  template <class Make>
  const Matrix& get(const Make& make) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (matrix_.rows == 0) matrix_ = make();
    return matrix_;
  }

 private:
  mutable std::mutex mutex_;
  mutable Matrix matrix_;
};

struct Model::State {
  Options options;
  Mapping mapping;
  std::vector<double> eigenvalues;
  Matrix eigenvectors;  // empty where they are the mapping's weights
  std::vector<std::string> feature_names, column_labels;
  Report report;
  ClassNames class_names;
  Matrix class_shares;
  RowClusters clusters;
  // The weights with a row for every feature, where the mapping holds only some.
  LazyMatrix all_weights;
  // Set in place of an embedding. The mapping then holds only the number of features.
  std::shared_ptr<const prediction::Predictor> predictor;
};

// Multiplies each component by a factor, wherever the model holds it.
void scale_components(Model::State& state, const RowVec& factors);

// The matrix's rows, put at these places among so many rows of zeros.
Matrix spread_rows(const Matrix& matrix, Span<Index> places, Index rows);

void check_feature_names(const std::vector<std::string>& names, Index n_features);

}  // namespace tcakit
