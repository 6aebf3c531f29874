#include "read/paddle/reader.h"

#include <algorithm>

#include "base/files/model_file.h"
#include "base/text/suggestion.h"
#include "read/paddle/ops/table.h"
#include "read/paddle/parameters.h"
#include "read/paddle/scope.h"
#include "read/protobuf/peek.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

bool is_json_program(std::string_view start) {
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  return start.starts_with('{') && start.find("\"base_code\"") != start.npos &&
         start.find("\"pir\"") != start.npos;
}

// A ProgramDesc starts with a block, whose first two fields are its index, 0, and its parent's. No
// other format that netlift reads starts with a message that has two numbers there.
bool is_protobuf_program(std::string_view start) {
  const std::vector<protobuf::Field> program = protobuf::leading_fields(start);
  if (program.empty() || program[0].number != 1 || !program[0].has_bytes) return false;
  const std::vector<protobuf::Field> block = protobuf::leading_fields(program[0].bytes);
  return block.size() >= 3 && block[0].number == 1 && !block[0].has_bytes && block[0].value == 0 &&
         block[1].number == 2 && !block[1].has_bytes && block[2].number >= 3 && block[2].has_bytes;
}

bool is_program(const files::Path& file) {
  if (!file.is_file()) return false;
  const std::string start = protobuf::start_of(file);
  return is_json_program(start) || is_protobuf_program(start);
}

// A file with a name that only Paddle uses is listed even if it is damaged, so that the damage is
// reported. Other files are listed if their content is a program.
std::vector<std::string> programs_in(const files::Path& folder) {
  std::set<std::string> names;
  for (const files::Path& file : folder.entries()) {
    const bool may_be = file.extension() == ".json" || file.filename() == "model";
    if (file.extension() == ".pdmodel" || file.filename() == "__model__" ||
        (may_be && is_program(file))) {
      names.insert(file.filename().string());
    }
  }
  // If a program is there in both formats, Paddle 3 loads the JSON.
  std::vector<std::string> programs;
  std::ranges::copy_if(names, std::back_inserter(programs), [&](const std::filesystem::path& name) {
    return name.extension() != ".pdmodel" || !names.contains(name.stem().string() + ".json");
  });
  return programs;
}

files::Path program_file(const files::Path& path) {
  if (!path.is_folder()) return path;
  const std::vector<std::string> names = programs_in(path);
  require(!names.empty(), "the folder holds no PaddlePaddle program");
  require(names.size() == 1, ErrorKind::bad_input,
          "the folder holds several programs; name one of ", quoted_list(names));
  files::require_content(path / names[0]);
  return files::companion(path / names[0], names[0]);
}

Constant missing_parameter(OpRecorder& recorder, const Declaration& declared) {
  const std::vector<std::int64_t> shape = declared.shape.sizes();
  // A matrix is [inputs, outputs], and a filter [outputs, inputs, size...].
  const std::int64_t fan_in = shape.size() < 2    ? 0
                              : shape.size() == 2 ? shape[0]
                                                  : product(std::span(shape).subspan(1));
  return recorder.missing_weight(declared.dtype, shape, fan_in);
}

}  // namespace

bool recognizes(const files::Path& path) {
  return path.is_folder() ? !programs_in(path).empty() : is_program(path);
}

Network read(const files::Path& path, const LoadOptions& options) {
  const files::Path file = program_file(path);
  const Program program = is_json_program(protobuf::start_of(file)) ? read_json_program(file)
                                                                    : read_protobuf_program(file);
  require(!program.outputs.empty(),
          "the program has no fetch op, so it was not saved for inference; export it with "
          "paddle.jit.save or paddle.static.save_inference_model");
  const std::map<std::string, Constant> values =
      read_parameters(program, file, path.at(options.weights));

  OpRecorder recorder(options);
  recorder.builder().network().format = "paddle";
  recorder.builder().network().saved_with = program.saved_with;
  recorder.builder().network().metadata = program.metadata;
  if (const files::Path other = file.with_extension(".pdmodel");
      path.is_folder() && file.extension() == ".json" && other.is_file()) {
    recorder.builder().network().notes.push_back(text(
        file.filename().string(), " was read, and not ", other.filename().string(), " beside it"));
  }
  Scope scope(program, recorder);
  for (const std::string& name : program.inputs) {
    require(program.variables.contains(name), "the input \"", name, "\" is not a dense tensor");
    const auto& [dtype, shape] = program.variables.at(name);
    if (!program.states.contains(name)) {
      scope.bind(name, recorder.add_input(name, dtype, shape));
      continue;
    }
    const auto stored = values.find(initial_state_name(name));
    const Value state =
        recorder.builder().add_state_input(name, dtype, shape, program.states.at(name),
                                           stored == values.end() ? Constant() : stored->second);
    scope.bind(name, {recorder.builder().graph(), state});
  }
  const std::set<std::string> updated = updated_parameters(program);
  std::vector<std::string> states;
  for (const std::string& name : program.parameters) {
    if (scope.find(name)) continue;
    const Constant constant =
        values.empty() ? missing_parameter(recorder, program.variables.at(name)) : values.at(name);
    if (updated.contains(name) && constant.has_values()) {
      scope.bind(name, recorder.add_state(name, "@next " + name, constant));
      states.push_back(name);
    } else {
      scope.bind(name, recorder.add_weight(name, scope.constant(constant)));
    }
  }
  scope.run(program.block);

  std::vector<Port> outputs;
  for (const auto& [column, output] : program.outputs) {
    if (std::ranges::count(outputs, output.name, &Port::name) > 0) continue;
    outputs.push_back({output.name, scope.result(output.variable).value()});
  }
  for (const std::string& name : states)
    outputs.push_back({"@next " + name, scope.result(name).value()});
  return std::move(recorder).finish(outputs);
}

std::vector<std::string> supported_ops() { return table().names(); }

}  // namespace netlift::paddle
