#pragma once

#include <mutex>

#include "data/training_set.h"
#include "kernel/mapping.h"
#include "model/atlas.h"

namespace tcakit {

namespace prediction {
struct Predictor;
}
namespace correction {
struct Corrector;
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
  Atlas of_columns, of_embedding;  // LocalTCA's
  // The weights with a row for every feature, where the mapping holds only some.
  LazyMatrix all_weights;
  // One is set in place of an embedding. The mapping then holds only the number of features.
  std::shared_ptr<const prediction::Predictor> predictor;
  std::shared_ptr<const correction::Corrector> corrector;
};

// Gives a LocalTCA its atlases, once its signs are fixed.
void add_atlases(const Context& context, const TrainingSet& set, Model::State& state);
// Its for_domain, and the transform of the model that this gives.
Model joined_to_atlas(const Context& context, const Model::State& stored, const MatrixView& X,
                      Span<double> weights);
void embed_joined(const Context& context, const Model::State& state, const Rows& rows,
                  const OutputView& out);

// Multiplies each component by a factor, wherever the model holds it.
void scale_components(Model::State& state, const RowVec& factors);

// The matrix's rows, put at these places among so many rows of zeros.
Matrix spread_rows(const Matrix& matrix, Span<Index> places, Index rows);

void check_feature_names(const std::vector<std::string>& names, Index n_features);

}  // namespace tcakit
