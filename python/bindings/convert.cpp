#include "netlift/convert.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"

namespace netlift::python {
namespace {

nb::object conversion_object(const Conversion& done) {
  const nb::object state = imported("netlift._converting", "State");
  nb::list states;
  for (const auto& [input, output, initial] : done.states) {
    states.append(state(to_python(input), to_python(output), to_numpy(initial)));
  }
  nb::dict errors;
  for (const Conversion::Check& check : done.checks) {
    errors[to_python(check.output)] = check.relative_error;
  }
  return imported("netlift", "Conversion")(done.files, done.bytes, done.nodes,
                                           to_python(done.inputs), to_python(done.outputs), states,
                                           errors, done.tolerance, to_python(done.notes));
}

// netlift/_converting.py has checked that `to` is "onnx" or "paddle".
nb::object write_model(const PythonModel& self, const std::filesystem::path& path,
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
  const BorrowedInputs borrowed(self.model, inputs);
  options.inputs = borrowed.tensors;
  return conversion_object(
      without_gil("ConversionError", [&] { return convert(self.model, path, options); }));
}

void bind_convert(nb::module_& module) {
  module.def("write_model", write_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

const Submodule convert_submodule("convert", bind_convert);

}  // namespace
}  // namespace netlift::python
