// The keys that PaddleSlim's own code makes from a program's ops.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "tensor/extents.h"
#include "tensor/free_sizes.h"
#include "tools/latency/paddleslim/operation.h"

namespace netlift::latency::paddleslim {
namespace {

using Settings = nlohmann::json;

class ProgramReader {
 public:
  explicit ProgramReader(const Network& network) : graph_(network.graph) {
    const auto note = [&](const Port& port) {
      const Shape& shape = network.graph.shape(port.value);
      if (shape.is_ranked()) shapes_[port.name] = public_sizes(shape);
    };
    std::ranges::for_each(network.graph.inputs(), note);
    for (const SourceLayer& layer : network.layers) std::ranges::for_each(layer.outputs, note);
  }

  Operation read(const SourceLayer& layer) const {
    Operation op;
    if (const std::vector<std::int64_t> sizes = first_operand(layer); !sizes.empty()) {
      op.shape.assign(sizes.begin() + 1, sizes.end());
      op.kind = fill(op, layer, Settings::parse(layer.settings));
    }
    op.origin = layer.origin;
    return op;
  }

 private:
  // A key has the shape of the op's X, even where that is a weight. Empty if it is unknown.
  std::vector<std::int64_t> first_operand(const SourceLayer& layer) const {
    const Node* node = layer.outputs.empty() ? nullptr : graph_.producer(layer.outputs[0].value);
    if (layer.origin->type.starts_with("elementwise_") && !layer.weights.empty() &&
        node != nullptr && !node->inputs.empty() && graph_.fact(node->inputs[0]).constant) {
      return layer.weights[0].values.shape();
    }
    const auto input = layer.inputs.empty() ? shapes_.end() : shapes_.find(layer.inputs[0]);
    return input == shapes_.end() ? std::vector<std::int64_t>() : input->second;
  }

  static bool flag(const Settings& settings, const char* name, bool otherwise = false) {
    const Settings value = settings.value(name, Settings(otherwise));
    return value != false && value != 0;
  }

  static Operation::Pair pair(const Settings& settings, const char* name, std::int64_t otherwise) {
    std::vector<std::int64_t> values = settings.value(name, std::vector{otherwise});
    values.resize(2, values.empty() ? otherwise : values[0]);
    return {values[0], values[1]};
  }

  Operation::Kind fill(Operation& op, const SourceLayer& layer, const Settings& settings) const {
    using Kind = Operation::Kind;
    const std::string& type = layer.origin->type;
    const auto filter =
        std::ranges::find(layer.weights, std::size_t{4},
                          [](const SourceWeight& weight) { return weight.values.shape().size(); });
    if ((type == "conv2d" || type == "depthwise_conv2d") && filter != layer.weights.end()) {
      const std::vector<std::int64_t>& sizes = filter->values.shape();
      op.has_bias = layer.weights.size() > 1;
      op.has_relu = flag(settings, "fuse_relu");
      op.filters = sizes[0];
      op.groups = settings.value("groups", 1);
      op.size = {sizes[2], sizes[3]};
      op.padding = pair(settings, "paddings", 0);
      op.stride = pair(settings, "strides", 1);
      op.dilation = pair(settings, "dilations", 1);
      return Kind::conv;
    }
    if (type == "mul" && !layer.outputs.empty() && shapes_.contains(layer.outputs[0].name)) {
      op.filters = shapes_.at(layer.outputs[0].name).at(1);
      op.shape = {product(op.shape)};
      return Kind::conv;
    }
    if (type == "pool2d") {
      op.is_global = flag(settings, "global_pooling");
      op.size = pair(settings, "ksize", 1);
      op.padding = pair(settings, "paddings", 0);
      op.stride = pair(settings, "strides", 1);
      op.rounds_up = flag(settings, "ceil_mode");
      // An exclusive maximum, which is Paddle's default, gets the code of an average.
      op.code = flag(settings, "exclusive", true)             ? 3
                : settings.value("pooling_type", "") == "max" ? 1
                                                              : 2;
      return Kind::pooling;
    }
    if (type == "batch_norm") {
      op.has_relu = flag(settings, "fuse_with_relu");
      return Kind::batch_norm;
    }
    if (type == "softmax") {
      op.code = settings.value("axis", -1);
      return Kind::softmax;
    }
    op.function = type;
    if (std::ranges::count(activations, type) > 0) return Kind::activation;
    op.code = type == "elementwise_mul" ? 1 : type == "elementwise_add" ? 2 : 3;
    return op.code != 3 || type == "elementwise_max" ? Kind::eltwise : Kind::none;
  }

  const Graph& graph_;
  std::map<std::string, std::vector<std::int64_t>> shapes_;
};

}  // namespace

std::vector<Operation> operations_of_program(const Network& paddle) {
  const ProgramReader reader(paddle);
  std::set<std::shared_ptr<const Origin>> working;
  for (const Node& node : paddle.graph.nodes()) {
    const Fact& result = paddle.graph.fact(node.outputs[0]);
    if (!node.op.traits().reshapes && !result.constant && !result.elements)
      working.insert(node.origin);
  }
  std::vector<Operation> operations;
  for (const SourceLayer& layer : paddle.layers) {
    operations.push_back(reader.read(layer));
    operations.back().is_free = !working.contains(layer.origin);
  }
  return operations;
}

}  // namespace netlift::latency::paddleslim
