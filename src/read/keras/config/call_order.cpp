#include "read/keras/call_order.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace netlift::keras {
namespace {

// Each step after those that it reads, as a depth-first search from the outputs finishes them.
std::vector<int> post_order(const Layer& model) {
  std::vector<int> order;
  std::vector<bool> is_seen(model.steps.size());
  // A step, and how many of its references have been followed.
  std::vector<std::pair<int, std::size_t>> path;
  const auto enter = [&](int step) {
    if (!is_seen[step]) path.emplace_back(step, 0);
    is_seen[step] = true;
  };
  for (const StepOutput output : model.outputs) {
    enter(output.step);
    while (!path.empty()) {
      const int step = path.back().first;
      const std::size_t next = path.back().second++;
      if (next < model.steps[step].references.size()) {
        enter(model.steps[step].references[next].source.step);
      } else {
        order.push_back(step);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

std::vector<int> keras_call_order(const Layer& model) {
  std::vector<int> order;
  std::vector<int> depths(model.steps.size(), -1);
  const auto deepen = [&](int step, int depth) {
    if (depths[step] < 0) order.push_back(step);
    depths[step] = std::max(depths[step], depth);
  };
  // No call of a shared layer is shallower than one that was met before it.
  std::map<const Layer*, int> layer_depths;
  std::vector<int> backwards = post_order(model);
  std::ranges::reverse(backwards);
  for (const int step : backwards) {
    int& layer_depth = layer_depths[model.steps[step].layer];
    deepen(step, layer_depth);
    layer_depth = depths[step];
    for (const Reference& reference : model.steps[step].references) {
      deepen(reference.source.step, layer_depth + 1);
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](int step) { return depths[step]; });
  return order;
}

void spread_training(Layer& layer) {
  Json& last = layer.last_training;
  const auto note = [&](Json training) { last = training.exists() ? training : last; };
  if (layer.kind != Layer::Kind::model) {
    for (const auto& [key, child] : layer.children) note(child->last_training);
    return;
  }
  for (const int index : keras_call_order(layer)) {
    Step& step = layer.steps[index];
    note(step.training);
    step.training = last;
    note(step.layer->last_training);
  }
}

}  // namespace netlift::keras
