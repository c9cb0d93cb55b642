#pragma once

// The core's plain structs and errors.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "tcakit/tcakit.h"

namespace tcakit::python {

namespace py = pybind11;

inline void bind_options(py::module_& m) {
  py::enum_<Method>(m, "Method")
      .value("tca", Method::tca)
      .value("sstca", Method::sstca)
      .value("jda", Method::jda);
  py::enum_<Scaling>(m, "Scaling").value("unit", Scaling::unit).value("whiten", Scaling::whiten);
  py::enum_<KernelType>(m, "KernelType")
      .value("linear", KernelType::linear)
      .value("rbf", KernelType::rbf)
      .value("laplacian", KernelType::laplacian)
      .value("exponential", KernelType::exponential)
      .value("poly", KernelType::poly)
      .value("cosine", KernelType::cosine)
      .value("precomputed", KernelType::precomputed)
      .value("primal", KernelType::primal);
  py::class_<Kernel>(m, "Kernel")
      .def(py::init<KernelType, std::optional<double>, double, double>())
      .def_readonly("type", &Kernel::type)
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("degree", &Kernel::degree)
      .def_readonly("coef0", &Kernel::coef0);
  py::class_<Options>(m, "Options")
      .def(py::init<>())
      .def_readwrite("method", &Options::method)
      .def_readwrite("n_components", &Options::n_components)
      .def_readwrite("kernel", &Options::kernel)
      .def_readwrite("mu", &Options::mu)
      .def_readwrite("scaling", &Options::scaling)
      .def_readwrite("n_landmarks", &Options::n_landmarks)
      .def_readwrite("max_memory", &Options::max_memory)
      .def_readwrite("tol", &Options::tol)
      .def_readwrite("max_passes", &Options::max_passes)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("label_weight", &Options::label_weight)
      .def_readwrite("graph_weight", &Options::graph_weight)
      .def_readwrite("n_neighbors", &Options::n_neighbors)
      .def_readwrite("sigma", &Options::sigma)
      .def_readwrite("max_iter", &Options::max_iter)
      .def_readwrite("balance", &Options::balance);
}

inline py::dict to_dict(const Report& r) {
  using namespace py::literals;
  return py::dict("route"_a = r.route, "isa"_a = r.isa, "threads"_a = r.threads,
                  "passes"_a = r.passes, "solves"_a = r.solves, "residual"_a = r.residual,
                  "converged"_a = r.converged, "stored_fraction"_a = r.stored_fraction,
                  "approximation_error"_a = r.approximation_error,
                  "seconds"_a = py::dict(py::cast(r.seconds)));
}

inline py::dict to_dict(const Config& c) {
  using namespace py::literals;
  return py::dict("version"_a = c.version, "compiler"_a = c.compiler, "eigen"_a = c.eigen,
                  "openmp"_a = c.openmp, "isa"_a = c.isa, "isas"_a = c.isas,
                  "threads"_a = c.threads, "max_memory"_a = c.max_memory);
}

inline void bind_errors(py::module_& m) {
  py::enum_<Warning::Kind>(m, "WarningKind")
      .value("data", Warning::Kind::data)
      .value("convergence", Warning::Kind::convergence)
      .value("long_fit", Warning::Kind::long_fit);
  // The reference is never given back, since a static must not touch Python at exit.
  static const py::handle memory_limit =
      py::exception<MemoryLimit>(
          m, "MemoryLimitError",
          py::make_tuple(py::handle(PyExc_MemoryError), py::handle(PyExc_ValueError)))
          .release();
  memory_limit.attr("__doc__") =
      "No route fits in max_memory. ``bytes_needed`` is the least max_memory that would do.";
  memory_limit.attr("bytes_needed") = py::none();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    // Messages may hold a path, which need not be UTF-8.
    const auto message = [](const Error& error) {
      return py::reinterpret_steal<py::str>(PyUnicode_DecodeFSDefault(error.what()));
    };
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const MemoryLimit& error) {
      const py::object refusal = memory_limit(message(error));
      refusal.attr("bytes_needed") = error.bytes_needed();
      py::set_error(memory_limit, refusal);
    } catch (const InvalidArgument& error) {
      py::set_error(PyExc_ValueError, message(error));
    } catch (const FormatError& error) {
      py::set_error(PyExc_ValueError, message(error));
    } catch (const FileError& error) {
      py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), message(error)));
    }
  });
}

}  // namespace tcakit::python
