// The keys of the Paddle program that a person would write for a network of any other format.

#include <algorithm>
#include <set>

#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/recurrent.h"
#include "ops/softmax.h"
#include "passes/rules.h"
#include "passes/simplify.h"
#include "tensor/extents.h"
#include "tensor/free_sizes.h"
#include "tools/latency/paddleslim/operation.h"

namespace netlift::latency::paddleslim {
namespace {

using Kind = Operation::Kind;

// Removes the transposes between layouts and moves padding into its convolution. Unlike `simplify`,
// it folds nothing into the weights, because Paddle would run those ops separately.
Graph tidied(const Graph& graph) {
  std::vector<Shape> shapes;
  for (const Port& input : graph.inputs())
    shapes.push_back(with_batch(graph.shape(input.value), 1));
  const Rule tidy = [](const RewriteSite& site) -> std::vector<Value> {
    using namespace passes;
    for (const auto rule : {skip_identity, sink_transpose, recognize_activation, fold_padding}) {
      if (site.outputs.size() != 1 || site.graph.fact(site.outputs[0]).constant) break;
      if (const Wire replacement = rule(site)) return {replacement.value()};
    }
    return {};
  };
  return prune(rewrite(rewrite(specialize(graph, shapes), tidy), tidy));
}

bool is_batch_norm(const Node& node) {
  const std::string type = node.origin ? node.origin->layer().type : "";
  return type.find("BatchNorm") != type.npos || type.starts_with("batch_norm") ||
         type == "SpatialBN";
}

std::string activation_type(const Activation& activation) {
  if (activation == Activation::relu()) return "relu";
  if (activation == Activation::relu(6)) return "relu6";
  switch (activation.kind) {
    case Activation::Kind::positive_part: return "relu";
    case Activation::Kind::clip: return "brelu";
    case Activation::Kind::sigmoid: return "sigmoid";
    case Activation::Kind::leaky_relu: return "leaky_relu";
    case Activation::Kind::elu: return activation.beta == 1 ? "elu" : "";
    default: return "";
  }
}

// Paddle pads both sides alike, so uneven padding counts as its larger side.
void read_window(Operation& op, const ops::Window& window, std::span<const std::int64_t> size) {
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t input = op.shape[axis + 1];
    const WindowGeometry geometry =
        window.geometry(axis, input == free_size ? 1 + 840 * size[axis] : input, size[axis]);
    op.size[axis] = size[axis];
    op.padding[axis] = std::max(geometry.before, geometry.after);
    op.stride[axis] = geometry.stride;
    op.dilation[axis] = geometry.dilation;
  }
  op.rounds_up = window.rounds_up;
}

Kind read_on_images(Operation& op, const Graph& graph, const Node& node) {
  if (const auto* conv = node.op.as<ops::Conv>(); conv && graph.shape(node.inputs[1]).is_fixed()) {
    const std::vector<std::int64_t> kernel = graph.shape(node.inputs[1]).sizes();
    read_window(op, conv->window, kernel);
    op.filters = kernel.back();
    op.groups = conv->groups;
    return Kind::conv;
  }
  if (const auto* pool = node.op.as<ops::Pool>()) {
    read_window(op, pool->window, pool->size);
    op.code = pool->kind == ops::Pool::Kind::average && pool->counts_padding ? 2 : 3;
    return Kind::pooling;
  }
  const auto* reduction = node.op.as<ops::Reduce>();
  if (reduction == nullptr || !std::ranges::is_permutation(reduction->axes, Axes{1, 2}) ||
      (reduction->kind != ops::Reduce::Kind::mean && reduction->kind != ops::Reduce::Kind::max)) {
    return Kind::none;
  }
  op.is_global = true;
  op.size = {op.shape[1], op.shape[2]};
  op.code = 3;
  return Kind::pooling;
}

Kind read_node(Operation& op, const Graph& graph, const Node& node) {
  if (is_batch_norm(node)) return Kind::batch_norm;
  if (const auto* activation = node.op.as<ops::Activate>()) {
    op.function = activation_type(activation->activation);
    return op.function.empty() ? Kind::none : Kind::activation;
  }
  if (const auto* binary = node.op.as<ops::Binary>()) {
    using enum BinaryFunction;
    op.function = "prelu";
    if (binary->function == prelu) return Kind::activation;
    op.code = binary->function == multiply ? 1 : binary->function == add ? 2 : 3;
    return op.code != 3 || binary->function == maximum ? Kind::eltwise : Kind::none;
  }
  if (const auto* softmax = node.op.as<ops::Softmax>(); softmax && !softmax->log) {
    const int rank = static_cast<int>(op.shape.size()) + 1;
    const int axis = resolve_axis(softmax->axis, rank);
    op.code = axis == rank - 1 ? (rank == 4 ? 1 : -1) : axis + (rank == 4 && axis > 0 ? 1 : 0);
    return Kind::softmax;
  }
  if (node.op.as<ops::MatMul>() != nullptr && op.shape.size() == 1 &&
      graph.fact(node.inputs[1]).constant) {
    op.filters = graph.shape(node.inputs[1])[-1].number();
    return Kind::conv;
  }
  return op.shape.size() == 3 ? read_on_images(op, graph, node) : Kind::none;
}

}  // namespace

std::vector<Operation> operations_of_twin(const Graph& source) {
  const Graph graph = tidied(source);
  std::vector<Operation> operations;
  for (const Node& node : graph.nodes()) {
    if (graph.fact(node.outputs[0]).constant || node.op.traits().reshapes) continue;
    Operation op{.is_free = graph.fact(node.outputs[0]).elements.has_value(),
                 .origin = node.origin};
    const Shape& shape = graph.shape(
        node.op.traits().elementwise || node.inputs.empty() ? node.outputs[0] : node.inputs[0]);
    if (shape.is_ranked() && shape.rank() > 0) {
      op.shape = public_sizes(shape.part(1, shape.rank()));
      if (shape.rank() == 4) std::rotate(op.shape.begin(), op.shape.end() - 1, op.shape.end());
      op.kind = read_node(op, graph, node);
    }
    // Several nodes make one batch norm, or one layer that has no key.
    const bool continues = (op.kind == Kind::batch_norm || op.kind == Kind::none) &&
                           !operations.empty() && operations.back().kind == op.kind &&
                           operations.back().origin == op.origin;
    if (continues) {
      operations.back().is_free &= op.is_free;
    } else {
      operations.push_back(std::move(op));
    }
  }
  // A recurrent layer is one op in Paddle, so the nodes inside it, such as its bias, get no keys.
  std::set<std::shared_ptr<const Origin>> recurrent;
  for (const Node& node : graph.nodes()) {
    if (node.op.as<ops::Recurrent>() != nullptr && node.origin) recurrent.insert(node.origin);
  }
  std::set<std::shared_ptr<const Origin>> listed;
  std::erase_if(operations, [&](const Operation& op) {
    return recurrent.contains(op.origin) &&
           (op.kind != Kind::none || !listed.insert(op.origin).second);
  });
  return operations;
}

}  // namespace netlift::latency::paddleslim
