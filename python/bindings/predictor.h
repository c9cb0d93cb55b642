#pragma once

// Classifiers, regressors and correctors.

#include <pybind11/stl.h>

#include <optional>
#include <utility>

#include "arrays.h"
#include "chunked.h"
#include "gil.h"
#include "records.h"
#include "tcakit/corrector.h"

namespace tcakit::python {

inline void bind_predictors(py::module_& m) {
  bind_enum<Shift>(m, "Shift", std::array{"auto", "measurement", "population"});
  bind_fields<PredictorOptions>(m, "PredictorOptions",
                                [](const auto& visit) { for_each_predictor_option(visit); });
  py::class_<PredictorInfo>(m, "PredictorInfo")
      .def_readonly("classifies", &PredictorInfo::classifies)
      .def_readonly("options", &PredictorInfo::options)
      .def_readonly("scaled_columns", &PredictorInfo::scaled_columns)
      .def_readonly("domains", &PredictorInfo::domains)
      .def_readonly("domain_names", &PredictorInfo::domain_names)
      .def_readonly("levels", &PredictorInfo::levels)
      .def_readonly("relied_on", &PredictorInfo::relied_on)
      .def_readonly("empty_columns", &PredictorInfo::empty_columns)
      .def_readonly("n_outputs", &PredictorInfo::n_outputs);

  m.def("fit_classifier", binding_of(fit_classifier, fit_chunked_classifier));
  m.def("fit_regressor", binding_of(fit_regressor, fit_chunked_regressor));
  py::class_<CorrectorOptions>(m, "CorrectorOptions")
      .def(py::init<std::optional<std::int32_t>, Shift, std::uint64_t, std::vector<std::string>,
                    std::map<Index, std::vector<std::string>>>())
      .def_readonly("reference", &CorrectorOptions::reference)
      .def_readonly("shift", &CorrectorOptions::shift)
      .def_readonly("seed", &CorrectorOptions::seed)
      .def_readonly("covariate_names", &CorrectorOptions::covariate_names)
      .def_readonly("covariate_levels", &CorrectorOptions::covariate_levels);
  const auto effects = [](Matrix CorrectorInfo::* member) {
    return [member](const CorrectorInfo& info) {
      return to_array((info.*member).values, {(info.*member).rows, (info.*member).cols});
    };
  };
  py::class_<CorrectorInfo>(m, "CorrectorInfo")
      .def_readonly("options", &CorrectorInfo::options)
      .def_readonly("domains", &CorrectorInfo::domains)
      .def_readonly("domain_names", &CorrectorInfo::domain_names)
      .def_readonly("levels", &CorrectorInfo::levels)
      .def_readonly("columns", &CorrectorInfo::columns)
      .def_property_readonly("offsets", effects(&CorrectorInfo::offsets))
      .def_property_readonly("gains", effects(&CorrectorInfo::gains));
  m.def("corrector_info", &Model::corrector, py::return_value_policy::reference_internal);
  m.def("fit_corrector", binding_of(fit_corrector, fit_chunked_corrector));
  m.def("correct", [](const Model& model, const MatrixView& X, py::array& out, Codes domains,
                      const MatrixView& covariates, const Runtime& runtime) {
    released(
        [&, view = output_view(out)] { model.correct(X, view, domains, covariates, runtime); });
  });

  m.attr("unknown_level") = unknown_level;
  m.attr("blank_level") = blank_level;
  m.def("distinct_levels", &distinct_levels);
  m.def("match_levels", &match_levels);
  m.def("check_known_levels", &check_known_levels);
  m.def("check_adaptable", &check_adaptable);
  m.def("for_domain", [](const Model& model, const py::dict& inputs,
                         const std::optional<PredictorOptions>& options, const Runtime& runtime) {
    if (inputs.contains("ask")) {
      const ChunkedDataset data = chunked_dataset_of(inputs);
      return released([&] { return for_chunked_domain(model, data, options, runtime); });
    }
    const Dataset data = dataset_of(inputs);
    NewDomain known{data.classes, data.targets, data.weights,   data.class_names,
                    options,      {},           data.covariates};
    read(inputs, "on_reference", known.on_reference);
    read(inputs, "on_new", known.on_new);
    return released([&] { return model.for_domain(data.X, known, runtime); });
  });
  m.def("predictor_info", [](const Model& model) {
    return model.predictor() ? std::optional(*model.predictor()) : std::nullopt;
  });
  m.def("novelty",
        [](const Model& model, const MatrixView& X, Codes domains, const Runtime& runtime) {
          return to_array(released([&] { return model.novelty(X, domains, runtime); }));
        });
  m.def("predict",
        [](const Model& model, const MatrixView& X, Codes domains, const Runtime& runtime) {
          Prediction answer = released([&] { return model.predict(X, domains, runtime); });
          const auto take = [](Matrix& matrix) {
            return to_array(std::move(matrix.values), {matrix.rows, matrix.cols});
          };
          return py::make_tuple(take(answer.values), take(answer.probabilities),
                                to_array(std::move(answer.classes)));
        });
}

}  // namespace tcakit::python
