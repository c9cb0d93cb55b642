#pragma once

// A fit's input, and the Python functions that the core calls back.

#include <pybind11/stl.h>

#include <memory>

#include "arrays.h"
#include "gil.h"
#include "tcakit/fit.h"

namespace tcakit::python {

using Codes = Span<std::int32_t>;

// NumPy's own copy may give up the GIL, and so let Python end this thread.
template <class T>
py::array_t<T> copy_of(const T* values, const std::vector<Index>& shape) {
  py::array_t<T> copy(shape);
  std::copy_n(values, copy.size(), copy.mutable_data());
  return copy;
}

// A copy of a block of doubles: an array, or the arguments of SciPy's csr_array.
inline py::object block_of(const MatrixView& block) {
  const auto* const values = static_cast<const double*>(block.values);
  if (!block.sparse()) return copy_of(values, {block.rows, block.cols});
  const auto* const offsets = static_cast<const std::int64_t*>(block.offsets);
  const auto* const columns = static_cast<const std::int64_t*>(block.columns);
  const Index stored = offsets[block.rows];
  return py::make_tuple(py::make_tuple(copy_of(values, {stored}), copy_of(columns, {stored}),
                                       copy_of(offsets, {block.rows + 1})),
                        py::make_tuple(block.rows, block.cols));
}

// The function must give a 2-D array of doubles in C order. The core copies these wrappers without
// the GIL, so a copy must not touch Python's reference counts.
inline KernelFunction make_kernel_function(const py::object& function) {
  return [held = std::make_shared<py::object>(function)](const MatrixView& A, const MatrixView& B) {
    return in_python([&] {
      const py::array_t<double, py::array::c_style> given =
          call_python(*held, block_of(A), block_of(B));
      Matrix block(given.shape(0), given.shape(1));
      std::copy_n(given.data(), given.size(), block.values.data());
      return block;
    });
  };
}

inline PseudoLabeler make_labeler(const py::object& labeler) {
  return [held = std::make_shared<py::object>(labeler)](const MatrixView& embedding, Codes known) {
    return in_python([&] {
      return call_python(*held, block_of(embedding), copy_of(known.data, {known.size}))
          .cast<std::vector<std::int32_t>>();
    });
  };
}

// Sets a field from the dict's entry of that name, if there is one.
template <class Field>
void read(const py::dict& inputs, const char* name, Field& field) {
  if (inputs.contains(name)) field = inputs[name].cast<Field>();
}

// What a Dataset and a Chunk both hold of their rows. The dict keeps the arrays alive.
template <class Rows>
void read_rows(const py::dict& inputs, Rows& rows) {
  read(inputs, "X", rows.X);
  read(inputs, "domains", rows.domains);
  read(inputs, "classes", rows.classes);
  read(inputs, "targets", rows.targets);
  read(inputs, "weights", rows.weights);
  read(inputs, "covariates", rows.covariates);
}

// What a Dataset and a ChunkedDataset both hold of the whole.
template <class Data>
void read_description(const py::dict& inputs, Data& data) {
  read(inputs, "feature_names", data.feature_names);
  read(inputs, "class_names", data.class_names);
  read(inputs, "domain_names", data.domain_names);
  read(inputs, "target_domains", data.target_domains);
  read(inputs, "landmarks", data.landmarks);
  read(inputs, "levels", data.levels);
}

inline Dataset dataset_of(const py::dict& inputs) {
  Dataset data;
  read_rows(inputs, data);
  read_description(inputs, data);
  read(inputs, "labeled", data.labeled);
  read(inputs, "graph", data.graph);
  if (inputs.contains("labeller")) data.pseudo_labeler = make_labeler(inputs["labeller"]);
  return data;
}

}  // namespace tcakit::python
