#include "kernel/gamma.h"
#include "model/driver.h"
#include "storage/envelope.h"
#include "storage/version1.h"

namespace tcakit {
namespace {

// The checksum stops accidents only, so nothing that was read is trusted.
void check_description(const Context& context, const Model::State& state) {
  check_options(state.options);
  check_feature_names(state.feature_names, state.mapping.n_features);
  check_feature_names(state.column_labels, state.mapping.n_features);
  require(state.class_names.kind <= ClassNames::Kind::timedelta64,
          "the kind of the class names is unknown");
  if (state.class_shares.rows != 0 || !state.class_shares.values.empty()) {
    checked_view(context, state.class_shares, "the class shares");
  }
  const RowClusters& clusters = state.clusters;
  require(clusters.rows.empty() ? clusters.labels.empty()
                                : clusters.labels.size() % clusters.rows.size() == 0,
          "the clusters do not match their rows");
  for (const Warning& warning : state.report.warnings) {
    require(warning.kind <= Warning::Kind::long_fit, "a warning's kind is unknown");
  }
}

void restore_embedding(const Context& context, Model::State& state, const StoredAnchors& anchors) {
  Mapping& mapping = state.mapping;
  const Kernel& given = state.options.kernel;
  mapping.kernel = {given.type, mapping.kernel.gamma, given.degree, given.coef0, given.function};
  check_kernel(mapping.kernel);
  const Index count = checked_view(context, mapping.weights, "the weights").cols;
  require(length(state.eigenvalues) == count, "the eigenvalues do not match the weights");
  if (state.eigenvectors.rows != 0 || !state.eigenvectors.values.empty()) {
    require(checked_view(context, state.eigenvectors, "the eigenvectors").cols == count,
            "the eigenvectors do not match the weights");
  }
  restore_anchors(context, anchors, mapping);
}

void read_fields(const Context& context, const Sealed& sealed, Model::State& state,
                 StoredAnchors& anchors) {
  if (sealed.version == 1) {
    Reader reader(sealed.payload);
    version1::model_fields(reader, state, anchors);
    require<FormatError>(reader.at_end(), "the model is damaged: bytes follow its last field");
    return;
  }
  RecordReader reader(sealed.payload);
  model_records(reader, state, anchors);
  state.predictor = read_predictor(context, reader, state);
  read_corrections(context, reader, state);
  reader.finish();
  require<FormatError>(
      static_cast<std::size_t>(state.options.method) < method_names.size() &&
          static_cast<std::size_t>(state.options.kernel.type) < kernel_names.size(),
      "the model has a method or kernel that only a newer release knows; upgrade tcakit");
}

}  // namespace

std::string Model::to_bytes() const {
  require(
      kernel().type != KernelType::function,
      "a model file cannot hold a kernel function. In Python, pickle the estimator, or fit with "
      "kernel='precomputed'. In C++, store Model::to_bytes_without_function, and give the function "
      "back to Model::from_bytes");
  return to_bytes_without_function();
}

std::string Model::to_bytes_without_function() const {
  StoredAnchors anchors = anchors_of(state_->mapping);
  RecordWriter writer;
  model_records(writer, *state_, anchors);
  if (state_->predictor) write_predictor(writer, *state_->predictor);
  write_corrections(writer, *state_);
  return seal(writer.bytes());
}

Model Model::from_bytes(std::string_view bytes) { return from_bytes(bytes, {}); }

Model Model::from_bytes(std::string_view bytes, const KernelFunction& function) {
  auto state = std::make_shared<State>();
  StoredAnchors anchors;
  const Context context = Context(Runtime{}).serial();
  try {
    read_fields(context, unseal(bytes), *state, anchors);
    if (state->options.kernel.type == KernelType::function) {
      require<FormatError>(
          static_cast<bool>(function),
          "the model was stored without its kernel function; give that to Model::from_bytes");
      state->options.kernel.function = function;
    }
    check_description(context, *state);
    if (!state->predictor && !state->corrector) restore_embedding(context, *state, anchors);
  } catch (const InvalidArgument& error) {
    throw FormatError(text("the model is damaged: ", error.what()));
  }
  return Model(std::move(state));
}

}  // namespace tcakit
