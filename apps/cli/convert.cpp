#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "model/loaded_model.h"

namespace netlift::cli {
namespace {

// The written file must declare its inputs' ranks. Where the model has none, the data's shape is
// used. For an array that was done during the load, and for a table it takes another.
void fix_unknown_ranks(LoadedRequest& loaded) {
  const Model& model = loaded.model;
  const auto& shaped_in_load = ModelAccess::loaded(model).network.inputs_shaped_by_data;
  bool needs_reload = false;
  for (const auto& [name, tensor] : loaded.inputs.tensors) {
    if (pipeline::is_input(model, name) && !pipeline::find_tensor(model, name)->shape) {
      needs_reload |= loaded.load_options.shapes.emplace(name, tensor.shape()).second;
    } else if (std::ranges::count(shaped_in_load, name) == 0) {
      continue;
    }
    print_note(text(model.name(), ": note: \"", name, "\" takes the shape ", tensor.shape(),
                    " of its --input; in --shape, -1 leaves a size free"));
  }
  if (needs_reload) loaded.reload();
}

Json port_json(const TensorInfo& port) {
  const auto size_json = [](std::int64_t size) { return size == free_size ? Json() : Json(size); };
  return Json::object({{"name", port.name},
                       {"dtype", text(port.dtype)},
                       {"shape", port.shape ? Json::list(*port.shape, size_json) : Json()}});
}

Json conversion_json(const Conversion& done, TargetFormat format) {
  const auto state_json = [](const Conversion::State& state) {
    const Tensor numbers = state.initial ? state.initial.cast(DType::float64) : Tensor();
    const Json initial = numbers ? Json::list(numbers.values<double>(), std::identity()) : Json();
    return Json::object({{"input", state.input}, {"output", state.output}, {"initial", initial}});
  };
  const auto check_json = [](const Conversion::Check& check) {
    return Json::object({{"output", check.output},
                         {"largest_error", check.largest_error},
                         {"relative_error", check.relative_error}});
  };
  return Json::object(
      {{"format", std::string(format == TargetFormat::onnx ? "onnx" : "paddle")},
       {"files", Json::list(done.files, [](const auto& file) { return file.string(); })},
       {"bytes", done.bytes},
       {"nodes", done.nodes},
       {"inputs", Json::list(done.inputs, port_json)},
       {"outputs", Json::list(done.outputs, port_json)},
       {"states", Json::list(done.states, state_json)},
       {"checks", Json::list(done.checks, check_json)},
       {"tolerance", done.tolerance},
       {"notes", done.notes}});
}

void print_conversion(const Conversion& done, const std::string& path, bool had_inputs) {
  TextTable table{{}, {}, {}, {}, {}};
  for (const TensorInfo& input : done.inputs)
    table.add({"Input", input.name, text(input.dtype), shape_text(input), ""});
  for (std::size_t index = 0; index < done.outputs.size(); ++index) {
    const TensorInfo& output = done.outputs[index];
    table.add({"Output", output.name, text(output.dtype), shape_text(output),
               index < done.checks.size()
                   ? fmt::format("error {:.1e}", done.checks[index].relative_error)
                   : text("feed it back as ", done.states[index - done.checks.size()].input)});
  }
  table.print();
  print_line();
  print_line(
      fmt::format("Wrote {}: {} nodes, {} bytes. Read back and run on {} inputs, it agrees to {:g} "
                  "of the largest value.",
                  path, with_commas(done.nodes), with_commas(done.bytes),
                  had_inputs ? "your" : "seeded", done.tolerance));
}

}  // namespace

void convert(const Request& request, const ConvertRequest& asked) {
  require(!asked.to.empty() || std::filesystem::path(asked.save).extension() == ".onnx",
          "say what to write with --to onnx or --to paddle");
  ConvertOptions options = asked.options;
  options.to = asked.to == "paddle" ? TargetFormat::paddle : TargetFormat::onnx;
  options.threads = request.session.threads;
  require_not_read(asked.save, request);
  if (options.to == TargetFormat::onnx) require_free_for_onnx(asked.save);
  LoadedRequest loaded = load_request(request);
  fix_unknown_ranks(loaded);
  options.inputs = loaded.inputs.tensors;
  const Conversion done = netlift::convert(loaded.model, asked.save, options);
  for (const std::string& note : done.notes)
    print_note(text(loaded.model.name(), ": note: ", note));
  if (request.json) {
    print_report(conversion_json(done, options.to));
  } else {
    print_conversion(done, asked.save, !loaded.inputs.tensors.empty());
  }
}

}  // namespace netlift::cli
