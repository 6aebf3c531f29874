#include "tools/train/head.h"

#include <set>

#include "base/text/suggestion.h"
#include "compose/wire.h"
#include "graph/rewrite.h"
#include "model/subnetwork.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/softmax.h"

namespace netlift::train {
namespace {

constexpr const char* own_format = "netlift";

// Where a value has several names, the file's outputs come first.
std::vector<Port> named_tensors(const Network& network) {
  std::vector<Port> ports = network.graph.outputs();
  for (const SourceLayer& layer : network.layers) {
    ports.insert(ports.end(), layer.outputs.begin(), layer.outputs.end());
  }
  ports.insert(ports.end(), network.graph.inputs().begin(), network.graph.inputs().end());
  return ports;
}

std::string settings_of(const DenseLayer& layer) {
  const Dense& dense = layer.dense();
  std::string settings = text(R"({"outputs": )", dense.outputs, R"(, "activation": ")",
                              dense.activation, R"(", "axis": )", layer.geometry().axis,
                              R"(, "transposed": )", dense.transposed ? "true" : "false");
  if (dense.max_elements) settings += text(R"(, "max_elements": )", *dense.max_elements);
  return settings + "}";
}

// Some of a layer's outputs, with values of their own. `axis` is that of the outputs.
Tensor piece_of(const Tensor& whole, int axis, kernels::Range outputs) {
  const auto [outer, length, inner] = split_at(whole.shape(), axis);
  if (outputs.size() == length) return whole;
  Sizes shape = whole.shape();
  shape[axis] = outputs.size();
  Tensor piece = Tensor::uninitialized(DType::float32, shape);
  float* to = piece.values<float>().data();
  for (std::int64_t row = 0; row < outer; ++row) {
    const float* const from = &whole.values<float>()[(row * length + outputs.begin) * inner];
    to = std::copy_n(from, outputs.size() * inner, to);
  }
  return piece;
}

// Adds the sums of a layer whose input is flat, and lists its weights in `source`.
Wire add_sums(const DenseLayer& layer, Wire x, SourceLayer& source) {
  const Dense& dense = layer.dense();
  const std::int64_t step = layer.geometry().piece_outputs;
  const DenseValues values = layer.values();
  std::vector<Wire> pieces;
  for (std::int64_t first = 0; first < dense.outputs; first += step) {
    const auto add = [&](const char* noun, const Tensor& whole, int axis,
                         const std::optional<Clip>& clip) {
      const Constant stored = piece_of(whole, axis, {first, std::min(first + step, dense.outputs)});
      source.weights.push_back(
          {step < dense.outputs ? text(noun, "_", first / step) : noun, stored});
      return clip ? activate(activation_of(*clip), x.constant(stored)) : x.constant(stored);
    };
    const Wire weight = add("weight", values.weight, dense.transposed ? 1 : 0, dense.weight.clip);
    const Wire sums = matmul(x, dense.transposed ? weight : transpose(weight, {1, 0}));
    pieces.push_back(values.bias ? sums + add("bias", values.bias, 0, dense.bias.clip) : sums);
  }
  return pieces.size() == 1 ? pieces[0] : concat(pieces, -1);
}

Wire columns_like(Wire x, const std::vector<float>& values) {
  return x.constant(Tensor::copy_of<float>({std::ssize(values)}, values));
}

// Whether a tensor has more than one vector for each example, as a picture's features have.
bool has_positions(const Shape& shape) {
  if (!shape.is_ranked()) return false;
  for (int axis = 1; axis + 1 < shape.rank(); ++axis) {
    if (shape[axis] != 1) return true;
  }
  return false;
}

// The last dense or convolution layer, unless that still works on positions and no softmax
// follows it: such a model was saved without its top.
const Node* head_of(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  bool has_softmax = false;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!is_live(*node, uses)) continue;
    has_softmax |= node->op.as<ops::Softmax>() != nullptr;
    const bool is_product =
        node->op.as<ops::MatMul>() != nullptr || node->op.as<ops::Conv>() != nullptr;
    if (!is_product || !graph.fact(node->inputs[1]).constant) continue;
    // In a squeeze-and-excite block, the last layer has no positions but the output has.
    const bool is_topless =
        has_positions(graph.shape(node->outputs[0])) ||
        (graph.outputs().size() == 1 && has_positions(graph.shape(graph.outputs()[0].value)));
    return has_softmax || !is_topless ? &*node : nullptr;
  }
  return nullptr;
}

}  // namespace

std::string features_of(const Network& network) {
  const Graph& graph = network.graph;
  const Node* const head = head_of(graph);
  if (head == nullptr && graph.outputs().size() == 1) return graph.outputs()[0].name;
  const std::vector<Port> ports = named_tensors(network);
  // A reader may have reshaped or transposed what the layer was given.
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

Network bare_input(const Sizes& shape) {
  std::vector<Dim> dims{Dim::symbol("batch")};
  for (const std::int64_t size : shape) {
    require(size > 0 || size == free_size, "the shape of an example cannot be ", shape);
    dims.push_back(size == free_size ? Dim::unknown() : size);
  }
  require(!shape.empty() && shape.size() < Tensor::max_rank, "an example has from 1 to ",
          Tensor::max_rank - 1, " axes, not ", shape.size());
  Network network{.format = own_format};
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

Network graft(const Network& frozen, const Stack& stack) {
  Network network{.format = own_format};
  Port last = frozen.graph.outputs()[0];
  Wire x(network.graph, copy_subnetwork(frozen, last.value, network));
  for (const DenseLayer& layer : stack.layers()) {
    const Geometry& geometry = layer.geometry();
    const auto origin =
        std::make_shared<const Origin>(Origin{"layer", layer.dense().name, "Dense"});
    SourceLayer source{origin, settings_of(layer), {last.name}};
    network.graph.set_origin(origin);

    x = merge_axes(cast(x, DType::float32), geometry.axis, x.rank());
    const Scaling& before = stack.feature_scaling();
    if (&layer == &stack.layers().front() && !before.means.empty()) {
      x = (x - columns_like(x, before.means)) / columns_like(x, before.deviations);
    }
    x = add_sums(layer, x, source);
    if (geometry.has_softmax) x = emit(ops::Softmax{}, {x});
    if (geometry.activation != Activation{}) x = activate(geometry.activation, x);
    const Scaling& after = stack.target_scaling();
    if (&layer == &stack.layers().back() && !after.means.empty()) {
      x = x * columns_like(x, after.deviations) + columns_like(x, after.means);
    }

    last = {origin->name, x.value()};
    source.outputs = {last};
    network.layers.push_back(std::move(source));
  }
  network.graph.add_output(last.name, last.value);
  return network;
}

}  // namespace netlift::train
