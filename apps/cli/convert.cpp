#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/terminal.h"
#include "io/json/writer.h"

namespace netlift::cli {
namespace {

TargetFormat target_of(const ConvertRequest& request) {
  const bool is_named_onnx = std::filesystem::path(request.save).extension() == ".onnx";
  require(!request.to.empty() || is_named_onnx, "say what to write with --to onnx or --to paddle");
  return request.to == "paddle" ? TargetFormat::paddle : TargetFormat::onnx;
}

ConvertOptions convert_options_of(const Request& request, const ConvertRequest& asked) {
  ConvertOptions options = asked.options;
  options.to = target_of(asked);
  options.threads = request.session.threads;
  for (const std::string& word : asked.metadata) {
    const std::size_t sign = word.find('=');
    require(sign != std::string::npos, "--metadata takes KEY=TEXT, not \"", word, "\"");
    require(options.metadata.emplace(word.substr(0, sign), word.substr(sign + 1)).second,
            "--metadata gives \"", word.substr(0, sign), "\" twice");
  }
  return options;
}

// A file must declare its inputs' ranks.
void fix_unknown_ranks(Job& job) {
  const std::size_t shapes_before = job.options.shapes.size();
  for (const auto& [name, tensor] : job.inputs) {
    const auto input = std::ranges::find(job.model.inputs(), name, &TensorInfo::name);
    if (input == job.model.inputs().end() || input->shape) continue;
    job.options.shapes.emplace(name, tensor.shape());
    print_note(text(job.model.name(), ": note: \"", name, "\" takes the shape ", tensor.shape(),
                    " of its --input; in --shape, -1 leaves a size free"));
  }
  if (job.options.shapes.size() != shapes_before) job.reload();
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
  Table table{{}, {}, {}, {}, {}};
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

Status convert(const Request& request, const ConvertRequest& asked) {
  ConvertOptions options = convert_options_of(request, asked);
  require_not_read(asked.save, request);
  if (options.to == TargetFormat::onnx) require_free_for_onnx(asked.save);
  Job job = prepare(request);
  fix_unknown_ranks(job);
  options.inputs = job.inputs;
  const Conversion done = netlift::convert(job.model, asked.save, options);
  for (const std::string& note : done.notes) print_note(text(job.model.name(), ": note: ", note));
  if (request.json) {
    print_report(conversion_json(done, options.to));
  } else {
    print_conversion(done, asked.save, !job.inputs.empty());
  }
  return Status::done;
}

}  // namespace netlift::cli
