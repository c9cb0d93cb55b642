#include <memory>

#include "arrays.h"
#include "chunked.h"
#include "dataset.h"
#include "gil.h"
#include "predictor.h"
#include "records.h"

namespace tcakit::python {
namespace {

using Released = py::call_guard<Unlocked>;

Runtime make_runtime(int n_jobs, const py::object& show, const py::object& warn) {
  // The core copies a Runtime without the GIL, so a copy must not touch Python's reference counts.
  const auto on_progress = [show = std::make_shared<py::object>(show)](const Progress& progress) {
    return in_python([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!show->is_none()) call_python(*show, progress.phase, progress.fraction);
      return true;
    });
  };
  const auto on_warning = [warn = std::make_shared<py::object>(warn)](const Warning& warning) {
    in_python([&] { call_python(*warn, warning.kind, warning.message); });
  };
  return {n_jobs, on_progress, on_warning};
}

void bind_model(py::module_& m) {
  py::class_<Model>(m, "Model")
      .def("transform",
           [](const Model& model, const MatrixView& X, py::array& out, const Runtime& runtime) {
             released([&, view = output_view(out)] { model.transform(X, view, runtime); });
           })
      .def_property_readonly("n_features", &Model::n_features)
      .def_property_readonly("n_components", &Model::n_components)
      .def_property_readonly("eigenvalues",
                             [](const Model& model) { return to_array(model.eigenvalues()); })
      .def_property_readonly("eigenvectors",
                             [](const py::object& self) {
                               const Matrix& w = self.cast<const Model&>().eigenvectors();
                               py::array_t<double> view({w.rows, w.cols}, w.values.data(), self);
                               view.attr("flags").attr("writeable") = false;
                               return view;
                             })
      .def_property_readonly("options", &Model::options, py::return_value_policy::copy)
      .def_property_readonly("kernel", &Model::kernel, py::return_value_policy::copy)
      .def_property_readonly("feature_names", &Model::feature_names)
      .def_property_readonly("column_labels", &Model::column_labels)
      .def("with_column_labels", &Model::with_column_labels, Released())
      .def_property_readonly("report", [](const Model& model) { return to_dict(model.report()); })
      .def_property_readonly("class_names", &Model::class_names, py::return_value_policy::copy)
      .def_property_readonly("class_shares",
                             [](const Model& model) {
                               const Matrix& shares = model.class_shares();
                               return to_array(shares.values, {shares.rows, shares.cols});
                             })
      .def_property_readonly("clusters",
                             [](const Model& model) {
                               const RowClusters& clusters = model.clusters();
                               return py::make_tuple(to_array(clusters.rows),
                                                     to_array(clusters.labels));
                             })
      .def("save", &Model::save, Released())
      .def_static("load", &Model::load, Released())
      .def("to_bytes",
           [](const Model& model) {
             return py::bytes(released([&] { return model.to_bytes_without_function(); }));
           })
      .def_static("from_bytes",
                  py::overload_cast<std::string_view, const KernelFunction&>(&Model::from_bytes),
                  Released());
}

void bind_fits(py::module_& m) {
  m.def("fit", binding_of(fit, fit_chunked));
  m.def("fit_transform",
        [](const py::dict& inputs, const Options& options, const Runtime& runtime) {
          const Dataset data = dataset_of(inputs);
          Embedded result = released([&] { return fit_transform(data, options, runtime); });
          Matrix& z = result.embedding;
          return py::make_tuple(result.model, to_array(std::move(z.values), {z.rows, z.cols}));
        });
  m.def("fit_path",
        [](const py::dict& inputs, const std::vector<Options>& settings, const Runtime& runtime) {
          const Dataset data = dataset_of(inputs);
          return released([&] { return fit_path(data, settings, runtime); });
        });
}

void bind_functions(py::module_& m) {
  m.def("config", [] { return to_dict(config()); });
  m.def("choose_landmarks", [](const std::vector<Index>& sizes, Index count, std::uint64_t seed) {
    py::list chosen;
    for (const DomainRow& row : choose_landmarks(sizes, count, seed)) {
      chosen.append(py::make_tuple(row.domain, row.position));
    }
    return chosen;
  });
  m.def("kernel_matrix", [](const MatrixView& X, const MatrixView& Y, py::array& out,
                            const Kernel& kernel, const Runtime& runtime) {
    released([&, view = output_view(out)] { kernel_matrix(X, Y, view, kernel, runtime); });
  });
  m.def(
      "nearest_neighbors",
      [](const MatrixView& X, Index k, const Runtime& runtime, NeighborSearch search,
         std::uint64_t seed) {
        Neighbors found = released([&] { return nearest_neighbors(X, k, runtime, search, seed); });
        return py::make_tuple(to_array(std::move(found.indices), {X.rows, k}),
                              to_array(std::move(found.squared_distances), {X.rows, k}),
                              found.recall);
      },
      py::arg(), py::arg(), py::arg(), py::arg("search") = NeighborSearch::exact,
      py::arg("seed") = 0);
  m.def("knn_laplacian", [](const MatrixView& X, Index k, std::optional<double> sigma,
                            const Runtime& runtime, NeighborSearch search, std::uint64_t seed) {
    SparseMatrix l = released([&] { return knn_laplacian(X, k, sigma, runtime, search, seed); });
    return py::make_tuple(to_array(std::move(l.values)), to_array(std::move(l.columns)),
                          to_array(std::move(l.offsets)));
  });
  m.def(
      "mmd",
      [](const MatrixView& X, const MatrixView& Y, const Kernel& kernel, bool unbiased,
         const Runtime& runtime, std::optional<Index> landmarks, std::uint64_t seed) {
        return mmd(X, Y, kernel, unbiased ? Estimate::unbiased : Estimate::biased, runtime,
                   landmarks, seed);
      },
      Released());
  m.def("mmd_test", [](const MatrixView& X, const MatrixView& Y, const Kernel& kernel,
                       Index permutations, std::uint64_t seed, const Runtime& runtime,
                       std::optional<Index> landmarks, Codes groups) {
    MmdTest test = released(
        [&] { return mmd_test(X, Y, kernel, permutations, seed, runtime, landmarks, groups); });
    return py::make_tuple(test.statistic, test.p_value,
                          to_array(std::move(test.null_distribution)));
  });
  m.def("hsic", &hsic, Released());
}

}  // namespace
}  // namespace tcakit::python

PYBIND11_MODULE(_core, m) {
  using namespace tcakit::python;
  m.attr("version") = TCAKIT_VERSION;
  bind_errors(m);
  py::class_<tcakit::KernelFunction>(m, "KernelFunction")
      .def(py::init<>())
      .def(py::init(&make_kernel_function));
  bind_options(m);
  py::class_<tcakit::Runtime>(m, "Runtime").def(py::init(&make_runtime));
  bind_model(m);
  bind_fits(m);
  bind_predictors(m);
  bind_chunks(m);
  bind_functions(m);
}
