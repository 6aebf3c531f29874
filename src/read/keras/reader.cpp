#include "read/keras/reader.h"

#include "base/fail.h"
#include "read/keras/container.h"
#include "read/keras/translate.h"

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

// Numbers with no header are whatever is none of Keras's own files.
bool are_joined(const files::Path& weights) { return weights.is_file() && !is_container(weights); }

Container open_model(const files::Path& path, const files::Path& weights_path) {
  Container model = open_container(path);
  if (model.config.empty() && model.weights) {
    require(listing_group(*model.weights) || model.weights->groups.contains("vars"),
            "this HDF5 file was not written by Keras: it has no model_config and no weights");
    fail(
        "this file holds only weights; give the architecture (the JSON from to_json(), or a "
        "whole model) as the model, and this file with --weights");
  }
  if (are_joined(weights_path)) {
    model.weights.reset();
  } else if (!weights_path.empty()) {
    Container weights = open_weights(weights_path);
    model.weights = std::move(weights.weights);
    model.weights_version = weights.keras_version;
    // Kernels lie as the backend that trained them needs them.
    if (!weights.backend.empty()) model.backend = weights.backend;
  }
  return model;
}

}  // namespace

bool recognizes(const files::Path& path) { return is_container(path); }

bool are_halves(const files::Path& architecture, const files::Path& weights) {
  return is_keras_json(architecture) && is_hdf5(weights) && open_weights(weights).config.empty();
}

Network read(const files::Path& path, const LoadOptions& options) {
  const files::Path apart = path.at(options.weights);
  const Container file = open_model(path, apart);
  const JsonDocument document(file.config);
  const Json root = document.root();
  const Dialect dialect(file, root, file.weights || are_joined(apart), options);

  const std::shared_ptr<Layer> model = parse_model(root, dialect);
  std::unique_ptr<WeightSource> weights;
  if (file.weights) {
    const std::optional<std::string> listing = listing_group(*file.weights);
    weights = listing ? listed_weights(*file.weights, *listing, dialect)
                      : placed_weights(*file.weights, *model, dialect);
  } else if (are_joined(apart)) {
    weights = joined_weights(apart, dialect);
  }
  Network network = translate(*model, dialect, weights.get(), options);
  network.format = "keras";
  network.saved_with = dialect.description();
  return network;
}

}  // namespace netlift::keras
