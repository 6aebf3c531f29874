#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <system_error>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/precision.h"

namespace netlift::python {
namespace {

template <class Field>
void read_option(nb::handle options, const char* name, Field& field) {
  field = nb::cast<Field>(options.attr(name));
}

template <class Load>
PythonModel load_with(nb::object origin, const Load& load) {
  const nb::object given = origin.attr("options");
  LoadOptions options = options_in(origin);
  std::map<std::string, std::int64_t> limits;
  read_option(given, "limits", limits);
  SessionOptions running;
  read_option(given, "threads", running.threads);
  read_option(given, "reference", running.reference);
  try {
    for (const auto& [name, value] : limits) options.limits.set(name, value);
    const Model model = [&] {
      const Unlocked scope;
      return load(options);
    }();
    return {model, running, std::move(origin)};
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool is_missing = message.find(std::generic_category().message(ENOENT)) != message.npos;
    raise(is_missing ? "ModelNotFoundError" : "LoadError", message);
  }
}

PythonModel from_path(const std::filesystem::path& path, const std::filesystem::path& weights,
                      nb::object origin) {
  return load_with(std::move(origin), [&](LoadOptions& options) {
    options.weights = weights;
    return Model::load(path, options);
  });
}

// The origin holds the contents, which as `bytes` cannot change.
PythonModel from_files(const nb::object& origin) {
  const ModelFiles files = files_in(origin.attr("files"));
  return load_with(origin,
                   [&](const LoadOptions& options) { return Model::from_files(files, options); });
}

void bind_load(nb::module_& module) {
  module.def("from_path", from_path);
  module.def("from_files", from_files);
}

const Feature load_feature("load", bind_load);

}  // namespace

LoadOptions options_in(nb::handle origin) {
  const nb::object given = origin.attr("options");
  LoadOptions options;
  read_option(given, "signature", options.signature);
  read_option(given, "outputs", options.outputs);
  read_option(given, "shapes", options.shapes);
  read_option(given, "replace", options.replacements);
  read_option(given, "keras_version", options.keras_version);
  read_option(given, "keras_backend", options.keras_backend);
  options.precision = precision_from(given.attr("precision"));
  return options;
}

ModelFiles files_in(nb::handle given) {
  ModelFiles files;
  read_option(given, "model", files.model);
  read_option(given, "weights", files.weights);
  for (const auto [name, value] : nb::cast<nb::dict>(given.attr("contents"))) {
    const auto content = nb::cast<nb::bytes>(value);
    files.contents[nb::cast<std::string>(name)] = {
        {static_cast<const std::byte*>(content.data()), content.size()}};
  }
  return files;
}

nb::object object_of(ModelFiles files) {
  nb::dict contents;
  // Each file is let go as soon as it is copied.
  while (!files.contents.empty()) {
    const auto file = files.contents.extract(files.contents.begin());
    const std::span<const std::byte> bytes = file.mapped().bytes;
    contents[str_of(file.key())] = nb::bytes(bytes.data(), bytes.size());
  }
  const nb::object type = nb::module_::import_("netlift._files").attr("ModelFiles");
  return type(contents, str_of(files.model), str_of(files.weights));
}

}  // namespace netlift::python
