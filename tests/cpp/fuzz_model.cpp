// libFuzzer's entry: a model is refused with FormatError, or it is safe to use.

#include <cstdlib>
#include <string>

#include "storage/envelope.h"
#include "tcakit/tcakit.h"

namespace {

void open_and_use(std::string_view bytes) {
  using namespace tcakit;
  std::optional<Model> model;
  try {
    model = Model::from_bytes(bytes);
  } catch (const FormatError&) {
    return;
  }
  const std::string again = model->to_bytes();
  if (Model::from_bytes(again).to_bytes() != again) std::abort();
  SparseMatrix row{1, model->n_features(), {0, 1}, {0}, {1.0}};
  try {
    if (model->predictor()) {
      model->predict(row, std::vector{model->predictor()->domains.back()});
    } else {
      model->transform(row);
    }
  } catch (const InvalidArgument&) {
    return;  // finite weights can still overflow
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  open_and_use(bytes);
  // A fresh length and checksum let the changes reach the fields.
  if (size >= tcakit::header_bytes + 4) {
    const auto payload = bytes.substr(tcakit::header_bytes, size - tcakit::header_bytes - 4);
    for (const std::uint32_t version : {1, 2}) open_and_use(tcakit::seal(payload, version));
  }
  return 0;
}
