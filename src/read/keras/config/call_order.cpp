#include "read/keras/config/call_order.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace netlift::keras {
namespace {

// The nodes in the post-order of a depth-first search from the outputs. It keeps its own stack,
// because a model can be too deep for recursion.
std::vector<int> post_order(const Layer& model) {
  std::vector<int> order;
  std::vector<bool> is_seen(model.nodes.size());
  // Each entry is a node, and how many of its tensor arguments have been visited.
  std::vector<std::pair<int, std::size_t>> path;
  const auto enter = [&](int node) {
    if (!is_seen[node]) path.emplace_back(node, 0);
    is_seen[node] = true;
  };
  for (const NodeOutput output : model.outputs) {
    enter(output.node);
    while (!path.empty()) {
      const int node = path.back().first;
      const std::size_t next = path.back().second++;
      if (next < model.nodes[node].tensor_arguments.size()) {
        enter(model.nodes[node].tensor_arguments[next].source.node);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

std::vector<int> keras_call_order(const Layer& model) {
  std::vector<int> order;
  std::vector<int> depths(model.nodes.size(), -1);
  const auto deepen = [&](int node, int depth) {
    if (depths[node] < 0) order.push_back(node);
    depths[node] = std::max(depths[node], depth);
  };
  // Keras gives a call of a shared layer at least the depth of the calls of it that it has visited.
  std::map<const Layer*, int> layer_depths;
  std::vector<int> backwards = post_order(model);
  std::ranges::reverse(backwards);
  for (const int node : backwards) {
    int& layer_depth = layer_depths[model.nodes[node].layer];
    deepen(node, layer_depth);
    layer_depth = depths[node];
    for (const TensorArgument& reference : model.nodes[node].tensor_arguments) {
      deepen(reference.source.node, layer_depth + 1);
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](int node) { return depths[node]; });
  return order;
}

void propagate_training(Layer& layer) {
  Json& last = layer.last_training;
  const auto note = [&](Json training) { last = training.exists() ? training : last; };
  if (layer.kind != Layer::Kind::model) {
    for (const auto& [key, child] : layer.children) note(child->last_training);
    return;
  }
  for (const int index : keras_call_order(layer)) {
    LayerNode& node = layer.nodes[index];
    note(node.training);
    node.training = last;
    note(node.layer->last_training);
  }
}

}  // namespace netlift::keras
