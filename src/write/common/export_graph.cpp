#include "write/common/export_graph.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "graph/ports.h"
#include "graph/rewrite.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/repeat.h"
#include "ops/resize.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "passes/simplify.h"
#include "write/common/complex.h"
#include "write/common/layout.h"
#include "write/common/node_writer.h"

namespace netlift::write {
namespace {

// Infers the layouts of a graph's images. Tensors that must share a layout, such as the input and
// output of an activation, form one set of a union-find, and what is learnt about one holds for
// all.
class ImageLayouts {
 public:
  // Where the channels are. `none` is for a tensor of four or five axes that is no image.
  enum class Layout : std::uint8_t { unknown, first, last, none };

  explicit ImageLayouts(const Graph& graph) : graph_(graph), parents_(graph.value_count()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const Node& node : graph.nodes()) join_through(node);
    for (const Node& node : graph.nodes()) learn_from_matmul(node);
    for (const Node& node : graph.nodes()) learn_from_windows(node);
    for (const Node& node : graph.nodes()) learn_from_transpose(node);
  }

  bool is_image(Value value) const {
    if (!value || graph_.fact(value).constant || !graph_.shape(value).is_ranked()) return false;
    return graph_.shape(value).rank() == 4 || graph_.shape(value).rank() == 5;
  }

  Layout& operator[](Value value) { return layouts_[root(value.index)]; }

 private:
  std::int32_t root(std::int32_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  void join_through(const Node& node) {
    const bool keeps_layout = node.op.traits().elementwise ||
                              is_one_of<ops::Concat, ops::Slice, ops::Pad, ops::Tile, ops::Resize,
                                        ops::Normalize, ops::Softmax, ops::Reduce>(node.op);
    if (!keeps_layout || !is_image(node.outputs[0])) return;
    for (const Value input : node.inputs) {
      if (is_image(input) && graph_.shape(input).rank() == graph_.shape(node.outputs[0]).rank())
        parents_[root(input.index)] = root(node.outputs[0].index);
    }
  }

  // A product of two computed tensors gives attention scores, which have four axes but are no
  // image.
  void learn_from_matmul(const Node& node) {
    if (node.op.as<ops::MatMul>() != nullptr && is_image(node.inputs[0]) &&
        is_image(node.inputs[1]))
      (*this)[node.outputs[0]] = Layout::none;
  }

  void learn_from_windows(const Node& node) {
    if (is_one_of<ops::Conv, ops::ConvTranspose, ops::Pool>(node.op))
      (*this)[node.inputs[0]] = (*this)[node.outputs[0]] = Layout::last;
    const auto* resize = node.op.as<ops::Resize>();
    if (resize == nullptr || !is_image(node.outputs[0])) return;
    const int last = graph_.shape(node.outputs[0]).rank() - 1;
    for (const std::int64_t axis : resize->axes) {
      if (axis == 1 || axis == last)
        (*this)[node.outputs[0]] = axis == 1 ? Layout::last : Layout::first;
    }
  }

  void learn_from_transpose(const Node& node) {
    const auto* permutation = node.op.as<ops::Transpose>();
    if (permutation == nullptr || !is_image(node.outputs[0])) return;
    const int rank = static_cast<int>(permutation->order.size());
    Layout& from = (*this)[node.inputs[0]];
    Layout& to = (*this)[node.outputs[0]];
    if (permutation->order == to_channels_last(rank) && to == Layout::last) from = Layout::first;
    if (permutation->order == to_channels_first(rank) && from == Layout::last) to = Layout::first;
  }

  const Graph& graph_;
  std::vector<std::int32_t> parents_;
  std::map<std::int32_t, Layout> layouts_;
};

// The graph with each state as one more input and one more output, after its own.
Graph without_states(const Graph& source) {
  Graph graph;
  std::map<Value, Value> copies;
  const auto copy_of = [&](Value value) {
    if (value && !copies.contains(value))
      copies[value] = graph.add_constant(source.fact(value).constant);
    return value ? copies[value] : value;
  };
  for (const auto& [name, value] : source.inputs())
    copies[value] = graph.add_input(name, source.dtype(value), source.shape(value));
  for (const State& state : source.states()) {
    require(source.shape(state.current).is_fixed(), ErrorKind::unsupported, "the state \"",
            state.name, "\" has free sizes; convert the model without feedback");
    copies[state.current] =
        graph.add_input(state.name, state.initial.dtype(), state.initial.shape());
  }
  for (const Node& node : source.nodes()) {
    std::vector<Value> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), copy_of);
    graph.set_origin(node.origin);
    const std::vector<Value>& outputs = graph.add_node(node.op, std::move(inputs));
    for (std::size_t index = 0; index < outputs.size(); ++index)
      copies[node.outputs[index]] = outputs[index];
  }
  for (const auto& [name, value] : source.outputs()) graph.add_output(name, copy_of(value));
  for (const State& state : source.states()) graph.add_output(state.name, copy_of(state.next));
  return graph;
}

}  // namespace

ImagePorts image_ports(const Graph& graph) {
  using Layout = ImageLayouts::Layout;
  ImageLayouts layouts(graph);
  ImagePorts ports;
  const auto has = [&](Layout layout) {
    const auto is_in_it = [&](const Port& port) {
      return layouts.is_image(port.value) && layouts[port.value] == layout;
    };
    return std::ranges::any_of(graph.inputs(), is_in_it) ||
           std::ranges::any_of(graph.outputs(), is_in_it);
  };
  ports.has_channels_first = has(Layout::first);
  // A reshape, as in a pixel shuffle, hides an image's layout. It is then assumed to be that of the
  // model's other images.
  const Layout usual =
      has(Layout::last) && !ports.has_channels_first ? Layout::last : Layout::first;
  const auto collect = [&](const std::vector<Port>& all, std::set<std::string>& names) {
    for (const auto& [name, value] : all) {
      if (!layouts.is_image(value)) continue;
      const bool is_usual = layouts[value] == Layout::unknown && graph.shape(value).rank() == 4;
      if ((is_usual ? usual : layouts[value]) == Layout::last) names.insert(name);
    }
  };
  collect(graph.inputs(), ports.inputs);
  collect(graph.outputs(), ports.outputs);
  return ports;
}

ExportGraph prepare_for_export(const Graph& source, const ImagePorts& to_transpose) {
  const Graph pruned = prune(source);
  const Graph stateless = without_states(pruned);
  ExportGraph exported;
  Graph& graph = exported.graph;
  std::set<std::string> taken;
  for (const auto* ports : {&source.inputs(), &source.outputs()}) {
    for (const Port& port : *ports) taken.insert(port.name);
  }
  const auto unused_name = [&](std::string name) {
    while (!taken.insert(name).second) name += '_';
    return name;
  };
  for (const State& state : pruned.states()) {
    const std::string input = unused_name(state.name);
    exported.states.push_back({input, unused_name(input + "_next"), state.initial});
  }

  std::vector<Value> inputs;
  for (const auto& [name, value] : stateless.inputs()) {
    const std::int64_t state = std::ssize(inputs) - std::ssize(source.inputs());
    Shape shape = stateless.shape(value);
    const bool is_transposed = state < 0 && to_transpose.inputs.contains(name);
    if (is_transposed) shape = join({shape[0], shape[-1]}, shape.part(1, shape.rank() - 1));
    const Wire x(graph, graph.add_input(state < 0 ? name : exported.states[state].input,
                                        stateless.dtype(value), shape));
    inputs.push_back((is_transposed ? transpose(x, to_channels_last(x.rank())) : x).value());
  }
  const std::map<std::string, Value> inputs_by_name = by_name(graph.inputs());
  for (const Value value : splice(graph, stateless, inputs)) {
    const std::int64_t state = std::ssize(graph.outputs()) - std::ssize(source.outputs());
    std::string name =
        state < 0 ? source.outputs()[graph.outputs().size()].name : exported.states[state].output;
    Wire y(graph, value);
    if (state < 0 && to_transpose.outputs.contains(name))
      y = transpose(y, to_channels_first(y.rank()));
    const auto same_name = inputs_by_name.find(name);
    if (same_name != inputs_by_name.end() && same_name->second != y.value()) {
      name = unused_name(text(name, "_output"));
      exported.notes.push_back(text("the output \"", same_name->first, "\" is now \"", name,
                                    "\", as an input has its name"));
    }
    graph.add_output(name, y.value());
  }
  // A dense layer that was split to cap the size of its matrices stays split in the new file.
  graph = simplify(without_complex_numbers(graph), /*keeps_pieces=*/true);
  return exported;
}

}  // namespace netlift::write
