#include "netlift/convert.h"

#include <algorithm>

#include "base/error_context.h"
#include "graph/rewrite.h"
#include "model/loaded_model.h"
#include "model/tolerance.h"
#include "ops/top_k.h"
#include "tools/convert/check.h"
#include "tools/convert/destination.h"
#include "write/onnx/writer.h"
#include "write/paddle/writer.h"

namespace netlift {
namespace {

constexpr int usual_opset = 17;
// It adds the bitwise operators, and the scatters that take an extreme.
constexpr int fuller_opset = 18;

void check_convert_options(const ConvertOptions& options) {
  require(options.to == TargetFormat::onnx ||
              (!options.opset && !options.external_data && options.metadata.empty()),
          "--opset, --external-data and --metadata are for ONNX alone");
  require_valid_tolerance(options.tolerance);
  for (const auto& [key, value] : options.metadata) {
    require(!key.empty() && !key.starts_with(state_mark), "\"", key,
            "\" cannot be a key of the metadata");
  }
}

std::vector<TensorInfo> infos_of(const writing::Program& program,
                                 const std::vector<Value>& values) {
  std::vector<TensorInfo> infos;
  for (const Value value : values) {
    const writing::Variable& variable = program.variables.at(value);
    infos.push_back(describe(variable.name, variable.dtype, variable.shape));
  }
  return infos;
}

class Converter {
 public:
  Converter(const Model& model, const ConvertOptions& options)
      : loaded_(ModelAccess::loaded(model)),
        source_files_(model.paths()),
        options_(options),
        precision_(options.precision == Precision::as_saved ? loaded_.precision()
                                                            : options.precision) {}

  Conversion write(Session source, const std::filesystem::path& path) && {
    const ConversionDestination destination(path, options_.to, source_files_);
    choose_turned_images();
    writing::Program program = translate();
    const ConversionCheck check(std::move(source), options_.inputs);
    describe_program(program, check.expected());
    const std::vector<std::filesystem::path> files = save(std::move(program), destination.draft());
    report_.checks =
        with_context("the converted model failed its check, and nothing was written", [&] {
          Session converted(Model::load(destination.draft(), {.limits = loaded_.network.limits}),
                            {.threads = options_.threads});
          return check.compare(converted, turned_, report_.tolerance);
        });
    destination.publish(files, report_);
    return std::move(report_);
  }

 private:
  void choose_turned_images() {
    if (!options_.channels_first) return;
    turned_ = writing::image_ports(loaded_.network.graph);
    if (!turned_.inputs.empty() || !turned_.outputs.empty()) return;
    require(turned_.has_channels_first,
            "--channels-first was given, but no input or output is an image");
    report_.notes.emplace_back("the images are channels-first already");
  }

  writing::Program translate() {
    for (const TensorInfo& input : loaded_.inputs) {
      require(input.shape.has_value(), "the rank of input \"", input.name,
              "\" is not known; give it with --shape ", input.name,
              "=SIZE,SIZE,..., where -1 leaves a size free");
    }
    const writing::Exposed exposed = writing::expose(loaded_.network.graph, turned_);
    report_.notes.insert(report_.notes.end(), exposed.notes.begin(), exposed.notes.end());
    const bool rounds = precision_ == Precision::fp16 || computes_in_16_bits(exposed.graph);
    report_.tolerance =
        options_.tolerance.value_or(rounds ? tolerance_of_16_bits : usual_tolerance);
    writing::Program program = options_.to == TargetFormat::onnx
                                   ? onnx_program(exposed.graph)
                                   : paddle_writer::translate(exposed.graph, precision_);
    writing::add_states(program, exposed.states);
    return program;
  }

  writing::Program onnx_program(const Graph& graph) {
    try {
      return onnx_writer::translate(graph, opset_, precision_);
    } catch (const Error&) {
      if (options_.opset) throw;
    }
    opset_ = fuller_opset;
    writing::Program program = onnx_writer::translate(graph, opset_, precision_);
    program.notes.push_back(
        text("it has opset ", opset_, ", as ", usual_opset, " lacks some of its operators"));
    return program;
  }

  void describe_program(writing::Program& program, const Results& expected) {
    for (std::size_t index = 0; index < expected.size(); ++index) {
      // A file must declare the rank of an output.
      Shape& shape = program.variables.at(program.main.outputs[index]).shape;
      if (!shape.is_ranked()) shape = Shape::unknown(expected[index].rank());
      if (!has_finite_element(expected[index])) {
        report_.notes.push_back(
            text("output \"", expected.begin()[index].name,
                 "\" held no number in the check; give real values with --input"));
      }
    }
    report_.nodes = writing::count_steps(program.main);
    report_.inputs = infos_of(program, program.main.inputs);
    report_.outputs = infos_of(program, program.main.outputs);
    for (const writing::CarriedState& state : program.states) {
      report_.states.push_back(
          {state.input, state.output,
           state.starts_at_zero() ? Tensor() : state.initial.tensor().clone()});
    }
    report_.notes.insert(report_.notes.end(), program.notes.begin(), program.notes.end());
  }

  std::vector<std::filesystem::path> save(writing::Program program,
                                          const std::filesystem::path& path) const {
    std::map<std::string, std::string> metadata = options_.metadata;
    metadata.insert(loaded_.network.metadata.begin(), loaded_.network.metadata.end());
    std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
    if (options_.to == TargetFormat::paddle) return paddle_writer::save(program, path, metadata);
    return onnx_writer::save(std::move(program), path, {opset_, options_.external_data, metadata});
  }

  const LoadedModel& loaded_;
  std::vector<std::filesystem::path> source_files_;
  const ConvertOptions& options_;
  Precision precision_;
  int opset_ = options_.opset.value_or(usual_opset);
  writing::ImagePorts turned_;
  Conversion report_;
};

// Paddle promises no order for equal values in a top k, and its own cannot be had in ONNX. So that
// a chance tie in seeded inputs does not refuse a conversion, their check expects ONNX's order.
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
  // They point into the old graph.
  network.layers.clear();
  return network;
}

}  // namespace

Conversion convert(const Model& model, const std::filesystem::path& path,
                   const ConvertOptions& options) {
  check_convert_options(options);
  // A copy, so that the source's weights are not rounded, and are packed only for the check.
  Network network = ModelAccess::loaded(model).network;
  if (options.to == TargetFormat::onnx && options.inputs.empty())
    network = with_ties_in_order(std::move(network));
  Session source(ModelAccess::model_of(model.name(), std::move(network)),
                 {.threads = options.threads});
  return ModelAccess::loaded(model).within_limits(
      [&] { return Converter(model, options).write(std::move(source), path); });
}

}  // namespace netlift
