#include "tools/train/backbone.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "model/subnetwork.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/softmax.h"

namespace netlift::train {
namespace {

// Every named tensor. The model's outputs come first, so that theirs wins where a value has two
// names.
std::vector<Port> named_tensors(const Network& network) {
  std::vector<Port> ports = network.graph.outputs();
  for (const SourceLayer& layer : network.layers) {
    ports.insert(ports.end(), layer.outputs.begin(), layer.outputs.end());
  }
  ports.insert(ports.end(), network.graph.inputs().begin(), network.graph.inputs().end());
  return ports;
}

// Whether a tensor has more than one vector for each example, as a picture's features have.
bool has_positions(const Shape& shape) {
  if (!shape.is_ranked()) return false;
  for (int axis = 1; axis + 1 < shape.rank(); ++axis) {
    if (shape[axis] != 1) return true;
  }
  return false;
}

// The network's head, which is its last dense or convolution layer. There is none if that layer
// still works on positions and no softmax follows: such a model was saved without its classifier.
const Node* head_of(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  bool has_softmax = false;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!is_live(*node, uses)) continue;
    has_softmax |= node->op.as<ops::Softmax>() != nullptr;
    const bool is_product =
        node->op.as<ops::MatMul>() != nullptr || node->op.as<ops::Conv>() != nullptr;
    if (!is_product || !graph.fact(node->inputs[1]).constant) continue;
    // A backbone may end in a squeeze-and-excite block, whose last dense layer has no positions
    // although the output has.
    const bool is_headless =
        has_positions(graph.shape(node->outputs[0])) ||
        (graph.outputs().size() == 1 && has_positions(graph.shape(graph.outputs()[0].value)));
    return has_softmax || !is_headless ? &*node : nullptr;
  }
  return nullptr;
}

}  // namespace

std::string feature_tensor_name(const Network& network) {
  const Graph& graph = network.graph;
  const Node* const head = head_of(graph);
  if (head == nullptr && graph.outputs().size() == 1) return graph.outputs()[0].name;
  const std::vector<Port> ports = named_tensors(network);
  // A reader may have put unnamed reshapes or transposes before the head, so this walks back to a
  // name.
  for (const Node* node = head; node != nullptr && !node->inputs.empty() && node->inputs[0];
       node = graph.producer(node->inputs[0])) {
    const auto named = std::ranges::find(ports, node->inputs[0], &Port::value);
    if (named != ports.end()) return named->name;
  }
  fail("it has no head to replace, and several outputs; name the tensor for the new layers");
}

Network cut_at(const Network& network, const std::string& tensor) {
  std::vector<std::string> names;
  for (const auto& [name, value] : named_tensors(network)) {
    names.push_back(name);
    if (name != tensor) continue;
    Network cut{.format = network.format, .saved_with = network.saved_with};
    cut.metadata = network.metadata;
    cut.graph.add_output(name, copy_subnetwork(network, value, cut));
    return cut;
  }
  fail("there is no tensor named \"", tensor, "\"", suggestion(tensor, names));
}

Network identity_network(const Sizes& shape) {
  std::vector<Dim> dims{Dim::symbol("batch")};
  for (const std::int64_t size : shape) {
    require(size > 0 || size == free_size, "the shape of an example cannot be ", shape);
    dims.push_back(size == free_size ? Dim::unknown() : size);
  }
  require(!shape.empty() && shape.size() < Tensor::max_rank, "an example has from 1 to ",
          Tensor::max_rank - 1, " axes, not ", shape.size());
  Network network{.format = trained_format};
  network.graph.add_output("input", network.graph.add_input("input", DType::float32, dims));
  return network;
}

void name_layers(std::vector<Dense>& layers, const Network& frozen) {
  std::set<std::string> taken;
  for (const Port& port : named_tensors(frozen)) taken.insert(port.name);
  for (const SourceLayer& layer : frozen.layers) taken.insert(layer.origin->name);
  for (const Dense& dense : layers) {
    require(dense.name.empty() || taken.insert(dense.name).second, "the name \"", dense.name,
            "\" is taken by another layer or tensor");
  }
  int number = 0;
  for (Dense& dense : layers) {
    for (; dense.name.empty(); ++number) {
      const std::string name = number == 0 ? "dense" : text("dense_", number);
      if (!taken.contains(name)) dense.name = name;
    }
  }
}

}  // namespace netlift::train
