#pragma once

// Fits on rows in chunks.

#include <pybind11/stl.h>

#include <string>
#include <utility>

#include "arrays.h"
#include "dataset.h"
#include "gil.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit::python {

// The dict must outlive the result.
inline Chunk chunk_of(const py::dict& inputs) {
  Chunk chunk;
  read_rows(inputs, chunk);
  read(inputs, "kernel", chunk.kernel);
  if (!inputs.contains("labeller")) return chunk;
  chunk.classify = [&inputs](const MatrixView& embedding) {
    return in_python([&] {
      return call_python(inputs["labeller"].attr("classify"), block_of(embedding))
          .cast<std::vector<std::int32_t>>();
    });
  };
  return chunk;
}

// The dict must outlive the result.
inline ChunkedDataset chunked_dataset_of(const py::dict& inputs) {
  ChunkedDataset data;
  read_description(inputs, data);
  read(inputs, "n_features", data.n_features);
  read(inputs, "domains", data.domains);
  read(inputs, "n_outputs", data.n_outputs);
  read(inputs, "n_covariates", data.n_covariates);
  data.ask = [&inputs](const Question& question) {
    return in_python([&] {
      return call_python(inputs["ask"], py::bytes(question.bytes), question.reads_X,
                         question.unlabelled_only)
          .cast<std::string>();
    });
  };
  if (!inputs.contains("labeller")) return data;
  data.train = [&inputs](const MatrixView& embedding, Codes classes, Span<double> weights) {
    in_python([&] {
      call_python(inputs["labeller"].attr("train"), block_of(embedding),
                  copy_of(classes.data, {classes.size}), copy_of(weights.data, {weights.size}));
    });
  };
  return data;
}

// Binds a fit of rows in memory beside its twin for chunks, whose dict has the entry "ask".
template <class Settings>
auto binding_of(Model (*in_memory)(const Dataset&, const Settings&, const Runtime&),
                Model (*in_chunks)(const ChunkedDataset&, const Settings&, const Runtime&)) {
  return [=](const py::dict& inputs, const Settings& options, const Runtime& runtime) {
    if (inputs.contains("ask")) {
      const ChunkedDataset data = chunked_dataset_of(inputs);
      return released([&] { return in_chunks(data, options, runtime); });
    }
    const Dataset data = dataset_of(inputs);
    return released([&] { return in_memory(data, options, runtime); });
  };
}

inline void bind_chunks(py::module_& m) {
  m.def("answer",
        [](std::string question, const py::dict& inputs, Index first_row, const Runtime& runtime) {
          const Chunk chunk = chunk_of(inputs);
          return py::bytes(
              released([&] { return answer({std::move(question)}, chunk, first_row, runtime); }));
        });
  m.def("join_answers", [](std::string question, const std::vector<std::string>& answers) {
    return py::bytes(released([&] { return join_answers({std::move(question)}, answers); }));
  });
  m.def("fingerprints",
        [](const py::dict& inputs, Index domains, Index labels, const Runtime& runtime) {
          const Chunk chunk = chunk_of(inputs);
          return to_array(released([&] { return fingerprints(chunk, domains, labels, runtime); }));
        });
  m.def("merge_copies", [](Span<std::uint64_t> hashes, Span<double> weights) {
    return to_array(released([&] { return merge_copies(hashes, weights); }));
  });
}

}  // namespace tcakit::python
