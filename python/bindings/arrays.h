#pragma once

// NumPy and SciPy objects as the core's views, and its results as arrays. Nothing is copied.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>

#include "tcakit/views.h"

namespace tcakit::python {

namespace py = pybind11;

// Calls visit(const T*) for the one of the types that the array holds.
template <class... T, class Visit>
void with_data(const py::array& array, const Visit& visit) {
  const bool known = ((py::isinstance<py::array_t<T>>(array) &&
                       (visit(static_cast<const T*>(array.data())), true)) ||
                      ...);
  if (!known) throw py::type_error("the core does not take this dtype");
}

template <class Visit>
void with_values(const py::array& array, const Visit& visit) {
  with_data<double, float, std::uint8_t, std::int16_t, std::int32_t, std::int64_t>(array, visit);
}

inline MatrixView dense_view(const py::array& array) {
  if (array.ndim() != 2) throw py::type_error("the core takes arrays of two dimensions");
  MatrixView view;
  with_values(array, [&](const auto* data) {
    view = {data, array.shape(0), array.shape(1), array.strides(0) / array.itemsize(),
            array.strides(1) / array.itemsize()};
  });
  return view;
}

inline MatrixView csr_view(py::handle matrix) {
  const auto shape = matrix.attr("shape").cast<std::pair<Index, Index>>();
  const py::array columns = matrix.attr("indices");
  const py::array offsets = matrix.attr("indptr");
  MatrixView view;
  with_values(matrix.attr("data"), [&](const auto* data) {
    with_data<std::int32_t, std::int64_t>(columns, [&](const auto* indices) {
      view = MatrixView::csr(data, indices, static_cast<decltype(indices)>(offsets.data()),
                             shape.first, shape.second);
    });
  });
  return view;
}

inline OutputView output_view(py::array& array) {
  const Index rows = array.shape(0);
  const Index cols = array.shape(1);
  if (py::isinstance<py::array_t<float, py::array::c_style>>(array)) {
    return {static_cast<float*>(array.mutable_data()), rows, cols};
  }
  if (py::isinstance<py::array_t<double, py::array::c_style>>(array)) {
    return {static_cast<double*>(array.mutable_data()), rows, cols};
  }
  throw py::type_error("out must be a C-ordered array of floats");
}

template <class T>
py::array_t<T> to_array(std::vector<T> values, std::vector<Index> shape = {-1}) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  if (shape[0] < 0) shape[0] = static_cast<Index>(held->size());
  const py::capsule owner(held.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  return py::array_t<T>(shape, held.release()->data(), owner);
}

}  // namespace tcakit::python

namespace pybind11::detail {

// None is an empty view. The argument outlives the call, so the view needs no reference.
template <>
struct type_caster<tcakit::MatrixView> {
  PYBIND11_TYPE_CASTER(tcakit::MatrixView, const_name("Matrix"));

  bool load(handle source, bool /*convert*/) {
    if (isinstance<array>(source)) {
      value = tcakit::python::dense_view(reinterpret_borrow<array>(source));
    } else if (!source.is_none()) {
      value = tcakit::python::csr_view(source);
    }
    return true;
  }
};

template <class T>
struct type_caster<tcakit::Span<T>> {
  PYBIND11_TYPE_CASTER(tcakit::Span<T>, const_name("NDArray"));

  bool load(handle source, bool /*convert*/) {
    if (source.is_none()) return true;
    if (!isinstance<array_t<T, array::c_style>>(source)) return false;
    const auto values = reinterpret_borrow<array>(source);
    value = {static_cast<const T*>(values.data()), values.size()};
    return true;
  }
};

}  // namespace pybind11::detail
