#include <algorithm>
#include <cmath>

#include "base/input.h"
#include "kernel/gamma.h"
#include "model/finish.h"
#include "model/settings.h"
#include "storage/envelope.h"
#include "storage/layout.h"

namespace tcakit {
namespace {

using Precision = StoredAnchors::Precision;

StoredAnchors stored(std::monostate) { return {}; }

template <class T>
StoredAnchors stored(const Anchors<T>& anchors) {
  const Packing& packing = anchors->packing();
  return {sizeof(T) == 8 ? Precision::float64 : Precision::float32, packing.sparse, packing.centre,
          packing.sparse ? Matrix() : anchors->unpack_dense(),
          packing.sparse ? anchors->unpack_sparse() : SparseMatrix()};
}

MatrixView checked_view(const Context& context, const Matrix& matrix, const char* name) {
  const Index size = length(matrix.values);
  require(matrix.cols > 0 && size % matrix.cols == 0 && size / matrix.cols == matrix.rows, name,
          " do not match their shape");
  check_matrix(context, matrix, name);
  return matrix;
}

MatrixView checked_view(const Context& context, const SparseMatrix& matrix, const char* name) {
  require(!matrix.offsets.empty() && length(matrix.offsets) - 1 == matrix.rows &&
              matrix.offsets.back() == length(matrix.values) &&
              matrix.columns.size() == matrix.values.size(),
          name, " do not match their shape");
  check_matrix(context, matrix, name);
  return matrix;
}

void restore_anchors(const Context& context, const StoredAnchors& anchors, Mapping& mapping) {
  require(anchors.precision <= Precision::float32, "the precision is unknown");
  if (anchors.precision == Precision::none) {
    require(mapping.weights.rows == mapping.n_features, "the weights do not match the features");
    return;
  }
  const MatrixView rows = anchors.is_sparse ? checked_view(context, anchors.sparse, "the rows")
                                            : checked_view(context, anchors.dense, "the rows");
  require(rows.rows == mapping.weights.rows && rows.cols == mapping.n_features,
          "the rows do not match the weights and features");
  Index previous = -1;
  for (const Entry& entry : anchors.centre) {
    require(previous < entry.column && entry.column < rows.cols && std::isfinite(entry.value),
            "the centre is not a row");
    previous = entry.column;
  }
  const Packing packing{anchors.is_sparse, mapping.kernel.type == KernelType::laplacian,
                        anchors.centre};
  const auto pack = [&](auto zero) {
    using Packed = PackedRows<decltype(zero)>;
    mapping.anchors =
        std::make_shared<const Packed>(context, Rows(rows), packing, Packed::Input::centred);
  };
  anchors.precision == Precision::float64 ? pack(0.0) : pack(0.0F);
}

// The checksum stops accidents only, so nothing that was read is trusted.
void restore(const Context& context, Model::State& state, const StoredAnchors& anchors) {
  check_options(state.options);
  Mapping& mapping = state.mapping;
  const Kernel& given = state.options.kernel;
  mapping.kernel = {given.type, mapping.kernel.gamma, given.degree, given.coef0};
  check_kernel(mapping.kernel);
  check_feature_names(state.feature_names, mapping.n_features);
  const Index count = checked_view(context, mapping.weights, "the weights").cols;
  require(length(state.eigenvalues) == count, "the eigenvalues do not match the weights");
  if (state.eigenvectors.rows != 0 || !state.eigenvectors.values.empty()) {
    require(checked_view(context, state.eigenvectors, "the eigenvectors").cols == count,
            "the eigenvectors do not match the weights");
  }
  for (const Warning& warning : state.report.warnings) {
    require(warning.kind <= Warning::Kind::long_fit, "a warning's kind is unknown");
  }
  restore_anchors(context, anchors, mapping);
}

}  // namespace

std::string Model::to_bytes() const {
  StoredAnchors anchors =
      std::visit([](const auto& held) { return stored(held); }, state_->mapping.anchors);
  Writer writer;
  model_fields(writer, *state_, anchors);
  return seal(writer.bytes);
}

Model Model::from_bytes(std::string_view bytes) {
  Reader reader(unseal(bytes));
  auto state = std::make_shared<State>();
  StoredAnchors anchors;
  model_fields(reader, *state, anchors);
  require<FormatError>(reader.at_end(), "the model is damaged: bytes follow its last field");
  const Context context = Context(Runtime{}).serial();
  try {
    restore(context, *state, anchors);
  } catch (const InvalidArgument& error) {
    throw FormatError(text("the model is damaged: ", error.what()));
  }
  return Model(std::move(state));
}

}  // namespace tcakit
