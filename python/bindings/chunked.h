#pragma once

// Fits on rows in chunks.

#include <pybind11/stl.h>

#include <string>
#include <utility>

#include "arrays.h"
#include "dataset.h"
#include "gil.h"
#include "tcakit/chunked.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit::python {

// From a matrix and a tcakit._dask.coding.Coded, which keep the arrays alive.
inline Chunk chunk_of(const MatrixView& X, py::handle coded) {
  return {X,
          coded.attr("domains").cast<Codes>(),
          coded.attr("classes").cast<Codes>(),
          coded.attr("targets").cast<MatrixView>(),
          coded.attr("weights").cast<Span<double>>(),
          coded.attr("covariates").cast<MatrixView>()};
}

// Binds a method that sums a chunk.
template <auto sum>
py::array_t<double> sums_of(const ChunkedFit& self, const MatrixView& X, py::handle coded,
                            const Runtime& runtime) {
  const Chunk chunk = chunk_of(X, coded);
  return to_array(released([&] { return (self.*sum)(chunk, runtime); }));
}

inline void bind_chunked_fit(py::module_& m) {
  using Unlocking = py::call_guard<Unlocked>;
  m.def("choose_landmarks", [](const std::vector<Index>& sizes, Index count, std::uint64_t seed) {
    py::list chosen;
    for (const DomainRow& row : choose_landmarks(sizes, count, seed)) {
      chosen.append(py::make_tuple(row.domain, row.position));
    }
    return chosen;
  });
  m.def("choose_trial_rows", &choose_trial_rows);
  py::class_<ChunkedFit>(m, "ChunkedFit")
      .def(py::init([](const MatrixView& landmarks, Index domains, Index labels, Index covariates,
                       Index targets, const ClassNames& names, const Options& options,
                       const Runtime& runtime) {
        return released([&] {
          return ChunkedFit(landmarks, domains, labels, options, runtime, covariates,
                            {targets, names});
        });
      }))
      .def("sums", &sums_of<&ChunkedFit::sums>)
      .def("pseudo_sums", &sums_of<&ChunkedFit::pseudo_sums>)
      .def("nearest_classes",
           [](const ChunkedFit& self, const MatrixView& references, Codes classes,
              const MatrixView& embedding, const Runtime& runtime) {
             return to_array(released(
                 [&] { return self.nearest_classes(references, classes, embedding, runtime); }));
           })
      .def("solve",
           [](const ChunkedFit& self, Span<double> total, const std::vector<std::string>& names,
              const Runtime& runtime, const py::object& rounds) {
             PseudoLabeling labeling;
             if (!rounds.is_none()) {
               labeling.X = rounds.attr("references").cast<MatrixView>();
               labeling.classes = rounds.attr("classes").cast<Codes>();
               labeling.by_nearest = rounds.attr("estimator").is_none();
               labeling.sums = [&rounds](const Model& draft, const MatrixView& embedding) {
                 return in_python([&] {
                   return call_python(rounds, Model(draft), block_of(embedding))
                       .cast<std::vector<double>>();
                 });
               };
             }
             return released([&] { return self.solve(total, names, runtime, labeling); });
           })
      .def("skew", &ChunkedFit::skew, Unlocking())
      .def("orient", &ChunkedFit::orient, Unlocking());
}

// From a tcakit._dask.predictor.ChunkedDataset, which must outlive the result.
inline ChunkedDataset chunked_dataset_of(const py::object& inputs) {
  const auto ask = [&inputs](const Question& question) {
    return in_python([&] {
      return call_python(inputs.attr("ask"), py::bytes(question.bytes), question.reads_X)
          .cast<std::string>();
    });
  };
  return {inputs.attr("n_features").cast<Index>(),
          inputs.attr("domains").cast<std::vector<std::int32_t>>(),
          inputs.attr("class_names").cast<ClassNames>(),
          inputs.attr("means").cast<std::vector<double>>(),
          inputs.attr("deviations").cast<std::vector<double>>(),
          ask,
          inputs.attr("feature_names").cast<std::vector<std::string>>(),
          inputs.attr("domain_names").cast<ClassNames>()};
}

inline void bind_chunked_predictors(py::module_& m) {
  m.def("fit_chunked_predictor", [](const py::object& inputs, bool classifies,
                                    const PredictorOptions& options, const Runtime& runtime) {
    const ChunkedDataset data = chunked_dataset_of(inputs);
    const auto fit = classifies ? fit_chunked_classifier : fit_chunked_regressor;
    return released([&] { return fit(data, options, runtime); });
  });
  m.def("answer", [](std::string question, const MatrixView& X, py::handle coded, Index first_row,
                     const Runtime& runtime) {
    const Chunk chunk = chunk_of(X, coded);
    return py::bytes(
        released([&] { return answer({std::move(question)}, chunk, first_row, runtime); }));
  });
  m.def("join_answers", [](std::string question, const std::vector<std::string>& answers) {
    return py::bytes(released([&] { return join_answers({std::move(question)}, answers); }));
  });
  m.def("fingerprints", [](const MatrixView& X, py::handle coded, Index domains, Index labels,
                           const Runtime& runtime) {
    const Chunk chunk = chunk_of(X, coded);
    return to_array(released([&] { return fingerprints(chunk, domains, labels, runtime); }));
  });
}

}  // namespace tcakit::python
