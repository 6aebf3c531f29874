#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"

// `origin` is an Origin of netlift/_loading.py.

namespace netlift::python {
namespace {

template <class Load>
PythonModel load_with(const nb::object& origin, const Load& load) {
  const nb::object given = origin.attr("options");
  LoadOptions options = load_options_from(given);
  const auto limits = nb::cast<std::map<std::string, std::int64_t>>(given.attr("limits"));
  const Model model = without_gil("LoadError", [&] {
    for (const auto& [name, value] : limits) options.limits.set(name, value);
    return load(options);
  });
  return {model,
          {nb::cast<int>(given.attr("threads")), nb::cast<bool>(given.attr("reference"))},
          origin};
}

PythonModel from_path(const std::filesystem::path& path, const std::filesystem::path& weights,
                      const nb::object& origin) {
  return load_with(origin, [&](LoadOptions& options) {
    options.weights = weights;
    return Model::load(path, options);
  });
}

// The files are `bytes`, which no other thread can change while the GIL is released.
PythonModel from_files(const nb::object& origin) {
  const ModelFiles files = files_from(origin.attr("files"));
  return load_with(origin,
                   [&](const LoadOptions& options) { return Model::from_files(files, options); });
}

void bind_load(nb::module_& module) {
  module.def("from_path", from_path);
  module.def("from_files", from_files);
}

const Submodule load_submodule("load", bind_load);

}  // namespace
}  // namespace netlift::python
