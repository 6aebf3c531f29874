#include "read/detect/formats.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/budget.h"
#include "base/fail.h"
#include "base/files/model_file.h"
#include "base/files/zip_archive.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "read/caffe2/reader.h"
#include "read/common/foreign.h"
#include "read/detect/zipped.h"
#include "read/keras/reader.h"
#include "read/onnx/reader.h"
#include "read/paddle/reader.h"
#include "read/tensorflow/reader.h"

namespace netlift {
namespace {

struct Format {
  std::string_view description;
  bool (*recognizes)(const files::Path&);
  Network (*read)(const files::Path&, const LoadOptions&);
};

// The first format that recognises a file reads it. Formats with a magic number come before those
// that are recognised by heuristics.
constexpr std::array formats{
    Format{"Keras (.keras, HDF5, or an architecture in JSON)", keras::recognizes, keras::read},
    Format{"TensorFlow (a SavedModel, a GraphDef, or .meta with its checkpoint)",
           tensorflow::recognizes, tensorflow::read},
    Format{"ONNX", onnx::recognizes, onnx::read},
    Format{"PaddlePaddle (.pdmodel, .json or __model__)", paddle::recognizes, paddle::read},
    Format{"Caffe2 (a predict net)", caffe2::recognizes, caffe2::read},
};

bool is_model(const files::Path& path) {
  return std::ranges::any_of(formats,
                             [&](const Format& format) { return format.recognizes(path); });
}

// The candidate models in a folder, apart from `weights`. If the folder is itself a model or holds
// none, it is the only candidate.
std::vector<files::Path> models_in(const files::Path& folder, const files::Path& weights) {
  std::vector<files::Path> entries = folder.entries();
  if (is_model(folder)) return {folder};
  if (entries.size() == 1 && entries[0].is_file()) return entries;
  std::erase_if(entries, [&](const files::Path& entry) {
    return entry.name().lexically_normal() == weights.name().lexically_normal() || !is_model(entry);
  });
  return entries.empty() ? std::vector{folder} : entries;
}

// The one model that the candidates make up, if they do. A Keras architecture and its weights file
// are both recognised as models, but together they are one.
std::optional<ModelPaths> single_model(const std::vector<files::Path>& models,
                                       const files::Path& weights) {
  if (models.size() == 1) return {{models[0], weights}};
  if (models.size() != 2 || !weights.empty()) return std::nullopt;
  if (keras::is_architecture_and_weights(models[0], models[1])) return {{models[0], models[1]}};
  if (keras::is_architecture_and_weights(models[1], models[0])) return {{models[1], models[0]}};
  return std::nullopt;
}

std::string names_of(const std::vector<files::Path>& paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const files::Path& path : paths) names.push_back(path.filename().string());
  return quoted_list(names);
}

Network read_with_matching_reader(const ModelPaths& paths, LoadOptions options) {
  const auto& [path, weights] = paths;
  options.weights = weights.name();
  for (const files::Path& given : {path, weights}) {
    if (!given.empty()) files::require_content(given);
  }
  std::string known;
  for (const Format& format : formats) {
    if (format.recognizes(path)) {
      require(options.signature.empty() || format.read == tensorflow::read, ErrorKind::bad_input,
              option("signature"), " was given, but only TensorFlow's models have signatures");
      require((options.keras_version.empty() && options.keras_backend.empty()) ||
                  format.read == keras::read,
              ErrorKind::bad_input, option("keras_version"), " or ", option("keras_backend"),
              " was given, but this is not a Keras file");
      // Using a file reads all of it, so that waits until it is known to be a model.
      path.use();
      weights.use();
      return format.read(path, options);
    }
    known += text(known.empty() ? "" : ", ", format.description);
  }
  const std::string description = files::describe_foreign(path);
  if (!description.empty()) fail(files::foreign_error_kind(path), "this is ", description);
  fail(ErrorKind::bad_model, "this is not a model in a format that netlift reads: ", known);
}

// Searches breadth first, and returns the models at the first depth that has any.
std::vector<files::Path> models_under(const files::Path& top, const files::Path& weights) {
  constexpr int max_depth = 8;
  std::vector<files::Path> models;
  std::vector<files::Path> level{top};
  for (int depth = 0; depth < max_depth && models.empty(); ++depth) {
    for (const files::Path& folder : std::exchange(level, {})) {
      for (const files::Path& found : models_in(folder, weights)) {
        if (is_model(found) || (depth == 0 && found.is_file())) models.push_back(found);
      }
      std::ranges::copy_if(folder.entries(), std::back_inserter(level), &files::Path::is_folder);
    }
  }
  return models;
}

Network read_zipped(const files::Path& zip, const LoadOptions& options) {
  Unzipped unzipped(zip);
  const files::Path weights = unzipped.weights(zip.at(options.weights));
  const std::vector<files::Path> models = models_under(unzipped.top(), weights);
  require(!models.empty(), "the zip archive holds no model that netlift reads");
  const std::optional<ModelPaths> only = single_model(models, weights);
  require(only.has_value(), ErrorKind::bad_input, "the zip archive holds ", names_of(models),
          "; if one is the weights, name it with ", option("weights"),
          ", and otherwise unpack the archive");
  return read_with_matching_reader(*only, options);
}

}  // namespace

files::Path completed(const files::Path& path) {
  const files::Path index = path.at(path.string() + ".index");
  return !path.empty() && !path.is_file() && !path.is_folder() && index.is_file() ? index : path;
}

ModelPaths only_model_in(const files::Path& folder, const files::Path& weights) {
  const std::vector<files::Path> models = models_in(folder, weights);
  const std::optional<ModelPaths> only = single_model(models, weights);
  require(only.has_value(), ErrorKind::bad_input, "the files hold several models; name one of ",
          names_of(models), ", and any weights with ", option("weights"));
  return *only;
}

Network read_network(const files::Path& path, const LoadOptions& options) {
  const Budget budget(options.limits);
  const bool is_zipped_model =
      is_zip(path) && !is_model(path) && files::describe_foreign(path).empty();
  const files::Path weights = path.at(options.weights);
  const ModelPaths paths =
      path.is_folder() ? only_model_in(path, weights) : ModelPaths{path, weights};
  Network network =
      is_zipped_model ? read_zipped(path, options) : read_with_matching_reader(paths, options);
  network.limits = options.limits;
  return network;
}

}  // namespace netlift
