#pragma once

// The core's plain structs and errors.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "tcakit/tcakit.h"

namespace tcakit::python {

namespace py = pybind11;

template <class Enum, class Names>
void bind_enum(py::module_& m, const char* name, const Names& names) {
  py::enum_<Enum> bound(m, name);
  for (std::size_t i = 0; i < names.size(); ++i) bound.value(names[i], static_cast<Enum>(i));
}

// Binds each option in a list. The class's `numeric` tells Python which are plain numbers, and so
// need no code of their own there.
template <class Fields, class List>
py::class_<Fields> bind_fields(py::module_& m, const char* title, const List& list) {
  py::class_<Fields> bound(m, title);
  py::dict numeric;
  list([&](const char* name, auto member, Range) {
    using T = std::decay_t<decltype(Fields().*member)>;
    const bool whole = std::is_same_v<T, Index> || std::is_same_v<T, std::optional<Index>>;
    const bool real = std::is_same_v<T, double> || std::is_same_v<T, std::optional<double>>;
    if (whole || real) numeric[name] = py::make_tuple(whole, !std::is_arithmetic_v<T>);
    bound.def_readwrite(name, member);
  });
  bound.attr("numeric") = numeric;
  return bound.def(py::init<>());
}

inline void bind_options(py::module_& m) {
  bind_enum<Method>(m, "Method", method_names);
  bind_enum<KernelType>(m, "KernelType", kernel_names);
  bind_enum<NeighborSearch>(m, "NeighborSearch", neighbor_search_names);
  bind_enum<Scaling>(m, "Scaling", std::array{"unit", "whiten"});
  bind_enum<ClassNames::Kind>(
      m, "ClassKind",
      std::array{"text", "integer", "real", "boolean", "date", "datetime64", "timedelta64"});
  py::class_<ClassNames>(m, "ClassNames")
      .def(py::init<std::vector<std::string>, ClassNames::Kind>())
      .def_readonly("names", &ClassNames::names)
      .def_readonly("kind", &ClassNames::kind);
  py::class_<Kernel>(m, "Kernel")
      .def(py::init<KernelType, std::optional<double>, double, double, KernelFunction>())
      .def_readonly("type", &Kernel::type)
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("degree", &Kernel::degree)
      .def_readonly("coef0", &Kernel::coef0);
  bind_fields<Options>(m, "Options", [](const auto& visit) {
    for_each_option(visit);
  }).def_readwrite("kernel", &Options::kernel);
}

inline py::dict to_dict(const Report& r) {
  using namespace py::literals;
  py::dict hypotheses;
  for (const Hypothesis& one : r.hypotheses) hypotheses[py::str(one.name)] = one.weight;
  return py::dict(
      "route"_a = r.route, "isa"_a = r.isa, "threads"_a = r.threads, "passes"_a = r.passes,
      "solves"_a = r.solves, "residual"_a = r.residual, "converged"_a = r.converged,
      "stored_fraction"_a = r.stored_fraction, "approximation_error"_a = r.approximation_error,
      "seconds"_a = py::dict(py::cast(r.seconds)), "neighbor_recall"_a = r.neighbor_recall,
      "adaptation"_a = r.adaptation, "adaptation_reason"_a = r.adaptation_reason,
      "hypotheses"_a = hypotheses.empty() ? py::object(py::none()) : hypotheses);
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
