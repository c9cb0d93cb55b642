#include <algorithm>
#include <cmath>

#include "base/input.h"
#include "kernel/gamma.h"
#include "model/settings.h"
#include "storage/envelope.h"
#include "storage/layout.h"
#include "storage/version1.h"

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

StoredAnchors stored(const PlainAnchors& anchors) {
  const Context context = Context(Runtime{}).serial();
  const Rows rows(anchors->view());
  return {Precision::float64,
          rows.sparse(),
          {},
          rows.sparse() ? Matrix() : to_matrix(rows.to_dense(context)),
          rows.sparse() ? rows.to_sparse(context) : SparseMatrix()};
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
    const std::vector<Index>& columns = mapping.columns;
    require(mapping.kernel.type != KernelType::function, "the kernel function has no rows");
    require(mapping.weights.rows == (columns.empty() ? mapping.n_features : length(columns)),
            "the weights do not match the features");
    require(columns.empty() || (columns.front() >= 0 && columns.back() < mapping.n_features &&
                                mapping.n_features <= std::numeric_limits<std::int32_t>::max() &&
                                std::adjacent_find(columns.begin(), columns.end(),
                                                   std::greater_equal<>()) == columns.end()),
            "the weights' columns are not features in order");
    return;
  }
  require(mapping.columns.empty(), "the weights belong to both rows and columns");
  const MatrixView rows = anchors.is_sparse ? checked_view(context, anchors.sparse, "the rows")
                                            : checked_view(context, anchors.dense, "the rows");
  require(rows.rows == mapping.weights.rows && rows.cols == mapping.n_features,
          "the rows do not match the weights and features");
  if (mapping.kernel.type == KernelType::function) {
    mapping.anchors = std::make_shared<const OwnedRows>(context, Rows(rows), anchors.is_sparse);
    return;
  }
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
  mapping.kernel = {given.type, mapping.kernel.gamma, given.degree, given.coef0, given.function};
  check_kernel(mapping.kernel);
  check_feature_names(state.feature_names, mapping.n_features);
  const Index count = checked_view(context, mapping.weights, "the weights").cols;
  require(length(state.eigenvalues) == count, "the eigenvalues do not match the weights");
  if (state.eigenvectors.rows != 0 || !state.eigenvectors.values.empty()) {
    require(checked_view(context, state.eigenvectors, "the eigenvectors").cols == count,
            "the eigenvectors do not match the weights");
  }
  require(state.class_names.kind <= ClassNames::Kind::boolean,
          "the kind of the class names is unknown");
  if (state.class_shares.rows != 0 || !state.class_shares.values.empty()) {
    checked_view(context, state.class_shares, "the class shares");
  }
  for (const Warning& warning : state.report.warnings) {
    require(warning.kind <= Warning::Kind::long_fit, "a warning's kind is unknown");
  }
  restore_anchors(context, anchors, mapping);
}

void read_fields(const Sealed& sealed, Model::State& state, StoredAnchors& anchors) {
  if (sealed.version == 1) {
    Reader reader(sealed.payload);
    version1::model_fields(reader, state, anchors);
    require<FormatError>(reader.at_end(), "the model is damaged: bytes follow its last field");
    return;
  }
  RecordReader reader(sealed.payload);
  model_records(reader, state, anchors);
  reader.finish();
  require<FormatError>(
      static_cast<std::size_t>(state.options.method) < method_names.size() &&
          static_cast<std::size_t>(state.options.kernel.type) < kernel_names.size(),
      "the model has a method or kernel that only a newer release knows; upgrade tcakit");
}

}  // namespace

std::string Model::to_bytes() const {
  require(
      kernel().type != KernelType::function,
      "a model file cannot hold a kernel function. In Python, pickle the estimator, or fit with "
      "kernel='precomputed'. In C++, store Model::to_bytes_without_function, and give the function "
      "back to Model::from_bytes");
  return to_bytes_without_function();
}

std::string Model::to_bytes_without_function() const {
  StoredAnchors anchors =
      std::visit([](const auto& held) { return stored(held); }, state_->mapping.anchors);
  RecordWriter writer;
  model_records(writer, *state_, anchors);
  return seal(writer.bytes());
}

Model Model::from_bytes(std::string_view bytes) { return from_bytes(bytes, {}); }

Model Model::from_bytes(std::string_view bytes, const KernelFunction& function) {
  auto state = std::make_shared<State>();
  StoredAnchors anchors;
  read_fields(unseal(bytes), *state, anchors);
  if (state->options.kernel.type == KernelType::function) {
    require<FormatError>(
        static_cast<bool>(function),
        "the model was stored without its kernel function; give that to Model::from_bytes");
    state->options.kernel.function = function;
  }
  const Context context = Context(Runtime{}).serial();
  try {
    restore(context, *state, anchors);
  } catch (const InvalidArgument& error) {
    throw FormatError(text("the model is damaged: ", error.what()));
  }
  return Model(std::move(state));
}

}  // namespace tcakit
