#include "model/simplified.h"

#include <map>
#include <set>

#include "base/fail.h"
#include "graph/rewrite.h"
#include "passes/simplify.h"

namespace netlift {
namespace {

// Gives each node an origin of its own, so that it can be listed as a layer. The origin is named
// after the layer that the node came from.
Graph with_an_origin_for_each_node(const Graph& graph) {
  std::map<std::string, int> uses;
  for (const Port& input : graph.inputs()) uses[input.name] = 1;
  return prune(rewrite(graph, [&](const RewriteSite& site) {
    const std::string type(site.op.name());
    std::string name = site.graph.origin() ? site.graph.origin()->layer().name : type;
    if (const int earlier = uses[name]++; earlier > 0) name += text("#", earlier);
    site.graph.set_origin(std::make_shared<const Origin>(Origin{"node", name, type}));
    return site.graph.add_node(site.op, site.inputs);
  }));
}

// Lists the float constants that a node reads, and those inside its subgraphs. Integer constants
// are sizes and axes.
void add_weights(const Graph& graph, const Node& node, std::set<Constant>& listed,
                 std::vector<SourceWeight>& weights) {
  for (const Value input : node.inputs) {
    if (!input || !is_float(graph.dtype(input))) continue;
    const Constant& values = graph.fact(input).constant;
    if (values && listed.insert(values).second) {
      weights.push_back({text("w", weights.size()), values});
    }
  }
  for (const Subgraph& subgraph : node.op.subgraphs()) {
    for (const Node& inner : subgraph->nodes()) add_weights(*subgraph, inner, listed, weights);
  }
}

std::vector<SourceLayer> nodes_as_layers(const Graph& graph) {
  std::vector<std::string> names(graph.value_count());
  for (const auto& [name, value] : graph.inputs()) names[value.index] = name;
  for (const State& state : graph.states()) names[state.current.index] = state.name;
  std::vector<SourceLayer> layers;
  for (const Node& node : graph.nodes()) {
    SourceLayer& layer = layers.emplace_back(SourceLayer{node.origin});
    for (const Value input : node.inputs) {
      if (input && !graph.fact(input).constant) layer.inputs.push_back(names[input.index]);
    }
    std::set<Constant> listed;
    add_weights(graph, node, listed, layer.weights);
    for (const Value output : node.outputs) {
      const std::size_t number = layer.outputs.size();
      names[output.index] = number == 0 ? node.origin->name : text(node.origin->name, ":", number);
      layer.outputs.push_back({names[output.index], output});
    }
  }
  return layers;
}

}  // namespace

Network simplified(const Network& network) {
  Network result = network;
  result.graph = with_an_origin_for_each_node(simplify(network.graph));
  result.layers = nodes_as_layers(result.graph);
  return result;
}

}  // namespace netlift
