#include "bindings/objects.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.h"

namespace netlift::python {

nb::str to_python(std::string_view text, const char* errors) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors);
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::object to_python(const TensorInfo& info) {
  nb::object shape = nb::none();
  if (info.shape) {
    nb::list sizes;
    for (const std::int64_t size : *info.shape) {
      sizes.append(size == free_size ? std::nullopt : std::optional(size));
    }
    shape = nb::tuple(sizes);
  }
  return imported("netlift", "TensorInfo")(to_python(info.name), numpy_dtype(info.dtype), shape);
}

nb::object to_python(ModelFiles files) {
  nb::dict contents;
  // Freeing each file once it is copied keeps a large model from being in memory twice.
  while (!files.contents.empty()) {
    const auto file = files.contents.extract(files.contents.begin());
    const std::span<const std::byte> bytes = file.mapped().bytes;
    contents[to_python(file.key())] = nb::bytes(bytes.data(), bytes.size());
  }
  return imported("netlift", "ModelFiles")(contents, to_python(files.model),
                                           to_python(files.weights));
}

void add_uniquely(nb::dict& entries, std::string_view name, nb::handle value) {
  nb::str key = to_python(name);
  for (int earlier = 1; entries.contains(key); ++earlier) key = to_python(text(name, '#', earlier));
  entries[key] = value;
}

ModelFiles files_from(nb::handle files) {
  ModelFiles result{.model = field_of<std::string>(files, "model"),
                    .weights = field_of<std::string>(files, "weights")};
  for (const auto [name, value] : nb::cast<nb::dict>(files.attr("contents"))) {
    result.contents[nb::cast<std::string>(name)] = {bytes_of(nb::cast<nb::bytes>(value))};
  }
  return result;
}

LoadOptions load_options_from(nb::handle options) {
  return {.signature = field_of<std::string>(options, "signature"),
          .outputs = field_of<decltype(LoadOptions::outputs)>(options, "outputs"),
          .shapes = field_of<decltype(LoadOptions::shapes)>(options, "shapes"),
          .replacements = field_of<decltype(LoadOptions::replacements)>(options, "replace"),
          .keras_version = field_of<std::string>(options, "keras_version"),
          .keras_backend = field_of<std::string>(options, "keras_backend"),
          .precision = precision_from(options.attr("precision"))};
}

Precision precision_from(nb::handle name) {
  if (name.is_none()) return Precision::as_saved;
  return name.equal(nb::str("fp16")) ? Precision::fp16 : Precision::fp32;
}

}  // namespace netlift::python
