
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

StoredAnchors stored(const PlainAnchors& anchors) {
  return {Precision::float64, anchors->view().sparse(), {}, anchors->dense(), anchors->sparse()};
}

}  // namespace

StoredAnchors anchors_of(const Mapping& mapping) {
  return std::visit([](const auto& held) { return stored(held); }, mapping.anchors);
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

}  // namespace tcakit
