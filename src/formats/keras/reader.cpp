#include "formats/keras/reader.h"

#include <algorithm>
#include <charconv>

#include "formats/keras/container.h"
#include "formats/keras/translate.h"
#include "tensor/fail.h"

namespace netlift::keras {
namespace {

// Of a version such as "2.2.4-tf".
std::array<int, 3> release_of(std::string_view version) {
  std::array<int, 3> release{};
  const char* at = version.data();
  const char* end = at + version.size();
  for (int& number : release) {
    at = std::from_chars(at, end, number).ptr;
    if (at != end && *at == '.') ++at;
  }
  return release;
}

// Some files record no version, and then their vocabulary tells.
int generation_of(int major, Json root) {
  require(major <= 3, "it was saved by Keras ", major, ", and netlift knows Keras 1, 2 and 3");
  if (major > 0) return major;
  if (root.search("input_dtype") || root.search("nb_filter")) return 1;
  if (root.search("batch_shape") || root.search("keras_history")) return 3;
  return root["module"] && !root.search("batch_input_shape") ? 3 : 2;
}

// The group with `layer_names`; none in the layout of `.weights.h5`.
std::optional<std::string> listing_group(const Hdf5Content& content) {
  for (const char* name : {"model_weights", ""}) {
    const auto group = content.groups.find(name);
    if (group == content.groups.end()) continue;
    if (group->second.contains("layer_names") || group->second.contains("layer_names0"))
      return name;
  }
  return std::nullopt;
}

// Keras 1 records no backend, but TensorFlow ends the name of every variable in ":0".
bool has_theano_names(const Hdf5Content& content) {
  return std::ranges::none_of(content.arrays,
                              [](const auto& array) { return array.first.ends_with(":0"); });
}

Container open_weights(const files::Path& path) {
  try {
    Container container = open_container(path);
    require(container.weights.has_value(), "it holds an architecture and no weights");
    return container;
  } catch (const Error& error) {
    fail("the weights ", path.string(), ": ", error.what());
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
  Container file = open_model(path, apart);
  const JsonDocument document(file.config);
  const Json root = document.root();
  if (file.keras_version.empty()) file.keras_version = root["keras_version"].string_or("");
  if (file.backend.empty()) file.backend = root["backend"].string_or("");

  Dialect dialect{.release = release_of(file.keras_version)};
  dialect.generation = generation_of(dialect.release[0], root);
  const bool guesses_backend = file.backend.empty() && dialect.generation == 1 && file.weights;
  dialect.is_theano = guesses_backend ? has_theano_names(*file.weights) : file.backend == "theano";
  const Json layout = root.search(dialect.generation == 1 ? "dim_ordering" : "data_format");
  dialect.channels_first = layout.is("th") || layout.is("channels_first");

  std::unique_ptr<WeightSource> weights;
  if (file.weights) {
    const std::optional<std::string> listing = listing_group(*file.weights);
    dialect.has_listed_weights = listing.has_value();
    weights =
        listing ? listed_weights(*file.weights, *listing, dialect) : placed_weights(*file.weights);
  } else if (are_joined(apart)) {
    weights = joined_weights(apart, dialect, file.keras_version);
  }
  Network network = translate(*parse_model(root, dialect), dialect, weights.get(), options);
  network.format = "keras";
  network.saved_with =
      text("Keras ", file.keras_version.empty() ? text(dialect.generation) : file.keras_version,
           dialect.is_theano ? " on Theano" : "");
  if (guesses_backend && dialect.is_theano && layout) {
    network.notes.emplace_back(
        "the file names no backend; its weights are named as Theano names them, so convolution "
        "kernels are flipped as Theano flips them");
  }
  return network;
}

}  // namespace netlift::keras
