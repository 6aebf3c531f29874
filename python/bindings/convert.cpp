#include "netlift/convert.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/precision.h"

namespace netlift::python {
namespace {

// The fields of a Conversion in netlift/_converting.py.
nb::dict fields_of(const Conversion& done) {
  nb::list inputs;
  nb::list outputs;
  nb::list states;
  nb::dict errors;
  nb::list notes;
  for (const TensorInfo& input : done.inputs) inputs.append(object_of(input));
  for (const TensorInfo& output : done.outputs) outputs.append(object_of(output));
  for (const auto& [input, output, initial] : done.states)
    states.append(
        nb::make_tuple(str_of(input), str_of(output), initial ? array_of(initial) : nb::none()));
  for (const Conversion::Check& check : done.checks)
    errors[str_of(check.output)] = check.relative_error;
  for (const std::string& note : done.notes) notes.append(str_of(note));
  nb::dict fields;
  fields["files"] = done.files;
  fields["bytes"] = done.bytes;
  fields["nodes"] = done.nodes;
  fields["inputs"] = inputs;
  fields["outputs"] = outputs;
  fields["states"] = states;
  fields["errors"] = errors;
  fields["tolerance"] = done.tolerance;
  fields["notes"] = notes;
  return fields;
}

// netlift/_converting.py has checked `to`.
nb::dict write_model(const PythonModel& self, const std::filesystem::path& path,
                     const std::string& to, nb::handle precision, bool channels_first,
                     const nb::dict& inputs, std::optional<double> tolerance,
                     std::optional<int> opset, bool external_data,
                     std::map<std::string, std::string> metadata) {
  ConvertOptions options{.to = to == "onnx" ? TargetFormat::onnx : TargetFormat::paddle,
                         .channels_first = channels_first,
                         .tolerance = tolerance,
                         .threads = self.options.threads,
                         .opset = opset,
                         .external_data = external_data,
                         .metadata = std::move(metadata)};
  options.precision = precision_from(precision);
  std::vector<nb::object> arrays;
  for (const auto [key, value] : inputs) {
    const auto name = nb::cast<std::string>(key);
    auto [array, tensor] = hold_input(self.model, name, value);
    arrays.push_back(std::move(array));
    options.inputs.push_back({name, std::move(tensor)});
  }
  return fields_of(unlocked("ConversionError", [&] { return convert(self.model, path, options); }));
}

void bind_convert(nb::module_& module) {
  module.def("write_model", write_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

const Feature convert_feature("convert", bind_convert);

}  // namespace
}  // namespace netlift::python
