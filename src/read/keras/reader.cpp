#include "read/keras/reader.h"

#include "base/fail.h"
#include "base/option.h"
#include "read/keras/config/container.h"
#include "read/keras/translation/translator.h"

namespace netlift::keras {
namespace {

Container open_weights(const files::Path& path) {
  try {
    Container container = open_container(path);
    require(container.weights.has_value(), "it holds an architecture and no weights");
    return container;
  } catch (const Error& error) {
    fail("the weights ", path.string(), ": ", error);
  }
}

// Flat float32 weights have no header to recognise them by, so any file that is not one of Keras's
// own is taken for them.
bool are_flat_weights(const files::Path& weights) {
  return weights.is_file() && !is_container(weights);
}

Container open_model(const files::Path& path, const files::Path& weights_path) {
  Container model = open_container(path);
  if (model.config.empty() && model.weights) {
    require(legacy_weights_group(*model.weights) || model.weights->groups.contains("vars"),
            "this HDF5 file was not written by Keras: it has no model_config and no weights");
    fail(
        "this file holds only weights; give the architecture (the JSON from to_json(), or a whole "
        "model) as the model, and this file with ",
        option("weights"));
  }
  if (are_flat_weights(weights_path)) {
    model.weights.reset();
  } else if (!weights_path.empty()) {
    Container weights = open_weights(weights_path);
    model.weights = std::move(weights.weights);
    model.weights_version = weights.keras_version;
    // The layout of a kernel depends on the backend that trained it, so the weights' file decides
    // the backend.
    if (!weights.backend.empty()) model.backend = weights.backend;
  }
  return model;
}

}  // namespace

bool recognizes(const files::Path& path) { return is_container(path); }

bool is_architecture_and_weights(const files::Path& architecture, const files::Path& weights) {
  return is_keras_json(architecture) && hdf5::recognizes(weights) &&
         open_weights(weights).config.empty();
}

Network read(const files::Path& path, const LoadOptions& options) {
  const files::Path weights_file = path.at(options.weights);
  const Container file = open_model(path, weights_file);
  const JsonDocument document(file.config);
  const Json root = document.root();
  const Dialect dialect(file, root, file.weights || are_flat_weights(weights_file), options);

  const std::shared_ptr<Layer> model = parse_model(root, dialect);
  std::unique_ptr<WeightSource> weights;
  if (file.weights) {
    const std::optional<std::string> legacy_group = legacy_weights_group(*file.weights);
    weights = legacy_group ? legacy_h5_source(*file.weights, *legacy_group, dialect)
                           : weights_h5_source(*file.weights, *model, dialect);
  } else if (are_flat_weights(weights_file)) {
    weights = flat_source(weights_file, dialect);
  }
  Network network = translate(*model, dialect, weights.get(), options);
  network.format = "keras";
  network.saved_with = dialect.description();
  return network;
}

}  // namespace netlift::keras
