#include "netlift/convert.h"

#include <algorithm>

#include "base/fail.h"
#include "base/option.h"
#include "graph/rewrite.h"
#include "model/loaded_model.h"
#include "model/tolerance.h"
#include "ops/top_k.h"
#include "tools/convert/check.h"
#include "tools/convert/destination.h"
#include "write/onnx/writer.h"
#include "write/paddle/writer.h"

namespace netlift {
namespace converter {
namespace {

constexpr int default_opset = 17;
// Opset 18 adds the bitwise operators, and scatters by minimum and maximum.
constexpr int fallback_opset = 18;

void check_convert_options(const ConvertOptions& options) {
  require(options.to == TargetFormat::onnx ||
              (!options.opset && !options.external_data && options.metadata.empty()),
          option("opset"), ", ", option("external_data"), " and ", option("metadata"),
          " are for ONNX alone");
  require_valid_tolerance(options.tolerance);
  for (const auto& [key, value] : options.metadata) {
    require(!key.empty() && !key.starts_with(state_mark), "\"", key,
            "\" cannot be a key of the metadata");
  }
}

std::vector<TensorInfo> infos_of(const write::TargetProgram& program,
                                 const std::vector<Value>& values) {
  std::vector<TensorInfo> infos;
  for (const Value value : values) {
    const write::Variable& variable = program.variables.at(value);
    infos.push_back(describe(variable.name, variable.dtype, variable.shape));
  }
  return infos;
}

// One conversion: translates the model, writes it to a hidden place, checks it, and publishes it.
class Converter {
 public:
  Converter(const Model& model, const ConvertOptions& options)
      : loaded_(ModelAccess::loaded(model)),
        source_files_(model.paths()),
        options_(options),
        precision_(options.precision == Precision::as_saved ? loaded_.precision()
                                                            : options.precision) {}

  Conversion run(Session source, const std::filesystem::path& path) && {
    const Destination destination(path, options_.to, source_files_);
    choose_transposed_images();
    write::TargetProgram program = translate();
    const OutputCheck check(std::move(source), options_.inputs);
    describe_program(program, check.expected());
    const std::vector<std::filesystem::path> files = save(std::move(program), destination.staged());
    report_.checks = verify(check, destination.staged());
    destination.publish(files, report_);
    return std::move(report_);
  }

 private:
  void choose_transposed_images() {
    if (!options_.channels_first) return;
    transposed_ = write::image_ports(loaded_.network.graph);
    if (!transposed_.inputs.empty() || !transposed_.outputs.empty()) return;
    require(transposed_.has_channels_first, option("channels_first"),
            " was given, but no input or output is an image");
    report_.notes.emplace_back("the images are channels-first already");
  }

  write::TargetProgram translate() {
    for (const TensorInfo& input : loaded_.inputs) {
      require(input.shape.has_value(), "the rank of input \"", input.name,
              "\" is not known; give it with ", option("shapes", input.name, "SIZE,SIZE,..."),
              ", where -1 leaves a size free");
    }
    const ErrorScope scope(ErrorKind::unsupported);
    const write::ExportGraph exported =
        write::prepare_for_export(loaded_.network.graph, transposed_);
    report_.notes.insert(report_.notes.end(), exported.notes.begin(), exported.notes.end());
    const bool rounds = precision_ == Precision::fp16 || computes_in_16_bits(exported.graph);
    report_.tolerance =
        options_.tolerance.value_or(rounds ? tolerance_of_16_bits : usual_tolerance);
    write::TargetProgram program = options_.to == TargetFormat::onnx
                                       ? onnx_program(exported.graph)
                                       : write::paddle::translate(exported.graph, precision_);
    write::add_states(program, exported.states);
    return program;
  }

  write::TargetProgram onnx_program(const Graph& graph) {
    try {
      return write::onnx::translate(graph, opset_, precision_);
    } catch (const Error&) {
      if (options_.opset) throw;
    }
    opset_ = fallback_opset;
    write::TargetProgram program = write::onnx::translate(graph, opset_, precision_);
    program.notes.push_back(
        text("it has opset ", opset_, ", as ", default_opset, " lacks some of its operators"));
    return program;
  }

  std::vector<Conversion::Check> verify(const OutputCheck& check,
                                        const std::filesystem::path& written) const {
    try {
      Session converted(Model::load(written, {.limits = loaded_.network.limits}),
                        {.threads = options_.threads});
      return check.compare(converted, transposed_, report_.tolerance);
    } catch (const Error& error) {
      // The source accepted these inputs and netlift wrote the file: the caller is not at fault.
      const ErrorKind kind = error.kind() == ErrorKind::bad_input   ? ErrorKind::unsupported
                             : error.kind() == ErrorKind::bad_model ? ErrorKind::internal
                                                                    : error.kind();
      fail(kind, "the converted model failed its check, and nothing was written: ", error);
    }
  }

  void describe_program(write::TargetProgram& program, const Results& expected) {
    for (std::size_t index = 0; index < expected.size(); ++index) {
      // A file must declare the rank of an output.
      Shape& shape = program.variables.at(program.main.outputs[index]).shape;
      if (!shape.is_ranked()) shape = Shape::unknown(expected[index].rank());
      if (!has_finite_element(expected[index])) {
        report_.notes.push_back(text("output \"", expected.begin()[index].name,
                                     "\" held no number in the check; give real values with ",
                                     option("inputs")));
      }
    }
    report_.nodes = write::count_ops(program.main);
    report_.inputs = infos_of(program, program.main.inputs);
    report_.outputs = infos_of(program, program.main.outputs);
    for (const write::CarriedState& state : program.states) {
      report_.states.push_back(
          {state.input, state.output,
           state.starts_at_zero() ? Tensor() : state.initial.tensor().clone()});
    }
    report_.notes.insert(report_.notes.end(), program.notes.begin(), program.notes.end());
  }

  std::vector<std::filesystem::path> save(write::TargetProgram program,
                                          const std::filesystem::path& path) const {
    const ErrorScope scope(ErrorKind::unsupported);
    std::map<std::string, std::string> metadata = options_.metadata;
    metadata.insert(loaded_.network.metadata.begin(), loaded_.network.metadata.end());
    std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
    if (options_.to == TargetFormat::paddle) return write::paddle::save(program, path, metadata);
    return write::onnx::save(std::move(program), path, {opset_, options_.external_data, metadata});
  }

  const LoadedModel& loaded_;
  std::vector<std::filesystem::path> source_files_;
  const ConvertOptions& options_;
  Precision precision_;
  int opset_ = options_.opset.value_or(default_opset);
  write::ImagePorts transposed_;
  Conversion report_;
};

// Paddle's top k leaves the order of equal values open, and ONNX cannot reproduce the order that it
// happens to give. A chance tie in seeded inputs should not fail a conversion, so the check on such
// inputs runs the source with ONNX's order.
Network with_ties_in_order(Network network) {
  const auto has_own_order = [](const Op& op) {
    const auto* top = op.as<ops::TopK>();
    return top != nullptr && top->ties != ops::TopK::Ties::first;
  };
  if (std::ranges::none_of(network.graph.nodes(), has_own_order, &Node::op)) return network;
  network.graph = rewrite(network.graph, [&](const RewriteSite& site) {
    if (!has_own_order(site.op)) return std::vector<Value>();
    const ops::TopK& top = *site.op.as<ops::TopK>();
    return site.graph.add_node(ops::TopK{top.axis, top.largest}, site.inputs);
  });
  // The layers refer to values of the old graph.
  network.layers.clear();
  return network;
}

}  // namespace
}  // namespace converter

Conversion convert(const Model& model, const std::filesystem::path& path,
                   const ConvertOptions& options) {
  converter::check_convert_options(options);
  // The check runs a copy of the source, so that its weights are not rounded to 16 bits and are
  // packed only while the check lasts. The copy has no name, since `within_limits` adds the model's
  // to errors.
  Network network = ModelAccess::loaded(model).network;
  if (options.to == TargetFormat::onnx && options.inputs.empty())
    network = converter::with_ties_in_order(std::move(network));
  return ModelAccess::loaded(model).within_limits([&] {
    Session source(ModelAccess::model_of("", std::move(network)), {.threads = options.threads});
    return converter::Converter(model, options).run(std::move(source), path);
  });
}

void check_destination(const std::filesystem::path& path, TargetFormat format) {
  const converter::Destination trial(path, format, {});
}

}  // namespace netlift
