#include "runtime/segments.h"

#include <algorithm>
#include <utility>

#include "ops/shape_of.h"
#include "ops/slice.h"
#include "runtime/shapes.h"

namespace netlift::runtime {
namespace {

constexpr int no_part = -1;

// True if the output's shape stays unknown although all that the shape rule reads is known.
bool shape_rule_gives_up(const Graph& graph, const Node& node) {
  for (int index = 0; index < std::ssize(node.inputs); ++index) {
    if (!node.inputs[index]) continue;
    const Fact& fact = graph.fact(node.inputs[index]);
    if (!fact.shape.is_fixed() || (node.op.traits().is_shape_input(index) && !fact.constant)) {
      return false;
    }
  }
  return !std::ranges::all_of(node.outputs,
                              [&](Value value) { return graph.shape(value).is_fixed(); });
}

bool stands_alone(const Graph& graph, const Node& node) {
  const auto is_list = [&](Value value) { return value && graph.dtype(value) == DType::list; };
  return node.op.traits().shapes_depend_on_data || !node.op.subgraphs().empty() ||
         std::ranges::any_of(node.inputs, is_list) || std::ranges::any_of(node.outputs, is_list) ||
         shape_rule_gives_up(graph, node);
}

class Cutter {
 public:
  Cutter(const Graph& graph, bool is_in_loop)
      : graph_(graph),
        is_in_loop_(is_in_loop),
        part_of_(graph.value_count(), no_part),
        is_early_(graph.value_count()),
        follows_from_shapes_(graph.value_count()) {}

  std::vector<Part> cut() && {
    for (const Node& node : graph_.nodes()) add(node);
    connect_segments();
    return std::move(parts_);
  }

 private:
  bool is_in_last_part(Value value) const {
    return part_of_[value.index] == std::ssize(parts_) - 1;
  }

  // True if the last segment could know the value's elements before it runs any step.
  bool is_early(Value value) const {
    if (!value || graph_.fact(value).constant) return true;
    return is_in_last_part(value) ? is_early_[value.index] : is_small(graph_, value);
  }

  bool fits_last_segment(const Node& node) const {
    if (parts_.empty() || !parts_.back().is_segment) return false;
    for (int index = 0; index < std::ssize(node.inputs); ++index) {
      const Value input = node.inputs[index];
      if (node.op.traits().is_shape_input(index) && !is_early(input) && is_in_last_part(input)) {
        return false;
      }
    }
    return true;
  }

  bool follow_from_shapes(std::span<const Value> values) const {
    return std::ranges::all_of(values, [&](Value value) {
      return !value || graph_.fact(value).constant || follows_from_shapes_[value.index];
    });
  }

  bool is_moving_slice(const Node& node) const {
    return is_in_loop_ && node.op.as<ops::Slice>() != nullptr &&
           graph_.shape(node.outputs[0]).is_ranked() &&
           !follow_from_shapes(std::span(node.inputs).subspan(1));
  }

  void add(const Node& node) {
    if (stands_alone(graph_, node) || is_moving_slice(node)) {
      parts_.push_back({false, {}, node.inputs, node.outputs});
    } else if (!fits_last_segment(node)) {
      parts_.push_back({true});
    }
    parts_.back().nodes.push_back(&node);
    const bool runs_early =
        node.op.as<ops::ShapeOf>() != nullptr ||
        (can_run_early(node) &&
         std::ranges::all_of(node.inputs, [&](Value input) { return is_early(input); }));
    for (const Value output : node.outputs) {
      part_of_[output.index] = static_cast<int>(parts_.size()) - 1;
      is_early_[output.index] = runs_early;
      follows_from_shapes_[output.index] =
          node.op.as<ops::ShapeOf>() != nullptr || follow_from_shapes(node.inputs);
    }
  }

  void connect_segments() {
    // The last part that was found to read each value from outside.
    std::vector<int> last_reader(graph_.value_count(), no_part);
    const auto read_from_outside = [&](Value value, int reader) {
      const int maker = part_of_[value.index];
      const bool is_first = std::exchange(last_reader[value.index], reader) == no_part;
      if (is_first && maker != no_part && parts_[maker].is_segment) {
        parts_[maker].outputs.push_back(value);
      }
    };
    for (int index = 0; index < std::ssize(parts_); ++index) {
      for (const Node* node : parts_[index].nodes) {
        for (const Value input : node->inputs) {
          if (!input || part_of_[input.index] == index || last_reader[input.index] == index)
            continue;
          if (part_of_[input.index] == no_part && graph_.fact(input).constant) continue;
          read_from_outside(input, index);
          if (parts_[index].is_segment) parts_[index].inputs.push_back(input);
        }
      }
    }
    for (const Port& output : graph_.outputs()) {
      read_from_outside(output.value, static_cast<int>(parts_.size()));
    }
  }

  const Graph& graph_;
  bool is_in_loop_;
  std::vector<Part> parts_;
  // By value.
  std::vector<int> part_of_;
  std::vector<bool> is_early_;
  std::vector<bool> follows_from_shapes_;
};

}  // namespace

std::vector<Part> cut_into_parts(const Graph& graph, bool is_in_loop) {
  return Cutter(graph, is_in_loop).cut();
}

Part join_last_parts(const Graph& graph, std::span<const Part> parts) {
  Part whole{false};
  std::vector<bool> is_input(graph.value_count());
  std::vector<bool> is_made_here(graph.value_count());
  for (const Part& part : parts) {
    whole.nodes.insert(whole.nodes.end(), part.nodes.begin(), part.nodes.end());
    for (const Value input : part.inputs) {
      if (!input || is_made_here[input.index] || is_input[input.index]) continue;
      if (graph.producer(input) == nullptr && graph.fact(input).constant) continue;
      is_input[input.index] = true;
      whole.inputs.push_back(input);
    }
    for (const Value output : part.outputs) is_made_here[output.index] = true;
  }
  for (const Port& output : graph.outputs()) {
    if (is_made_here[output.value.index]) whole.outputs.push_back(output.value);
    is_made_here[output.value.index] = false;
  }
  return whole;
}

}  // namespace netlift::runtime
