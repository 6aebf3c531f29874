#include "model/feedback.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "model/input_index.h"
#include "ops/concat.h"
#include "ops/control_flow.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// From each input that is fed back to the output that feeds it.
using Links = std::map<Value, Port>;

// What the `*` in `pattern` stands for, if `name` matches it.
std::optional<std::string> starred_part(const std::string& pattern, const std::string& name) {
  const std::size_t star = pattern.find('*');
  const std::size_t others = pattern.size() - 1;
  const bool matches = name.size() >= others && name.starts_with(pattern.substr(0, star)) &&
                       name.ends_with(pattern.substr(star + 1));
  return matches ? std::optional(name.substr(star, name.size() - others)) : std::nullopt;
}

const Port& output_named(const Graph& graph, const std::string& name) {
  std::vector<std::string> names;
  for (const Port& output : graph.outputs()) {
    if (output.name == name || output.name + ":0" == name) return output;
    names.push_back(output.name);
  }
  fail("there is no output named \"", name, "\" to feed back", suggestion(name, names));
}

Links links_in(const Graph& graph, const std::map<std::string, std::string>& feedback) {
  Links links;
  const auto link = [&](const Port& input, const std::string& output) {
    require(links.emplace(input.value, output_named(graph, output)).second, "input \"", input.name,
            "\" is fed back twice");
  };
  const InputIndex input_index(graph);
  for (const auto& [input, output] : feedback) {
    const std::size_t star = output.find('*');
    if (input.find('*') == std::string::npos || star == std::string::npos) {
      link(graph.inputs()[input_index[input]], output);
      continue;
    }
    const std::size_t count_before = links.size();
    for (const Port& port : graph.inputs()) {
      if (const std::optional<std::string> part = starred_part(input, port.name)) {
        link(port, std::string(output).replace(star, 1, *part));
      }
    }
    require(links.size() > count_before, "no input matches \"", input, "\"");
  }
  return links;
}

// True if a Concat joins the value to something along this axis, here or in a branch.
bool is_joined_along(const Graph& graph, Value value, int axis) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    const auto input = std::ranges::find(node.inputs, value);
    if (input == node.inputs.end()) return false;
    if (const auto* concat = node.op.as<ops::Concat>()) {
      const Shape& shape = graph.shape(value);
      return shape.is_ranked() && resolve_axis(concat->axis, shape.rank()) == axis;
    }
    if (node.op.as<ops::If>() == nullptr || input == node.inputs.begin()) return false;
    return std::ranges::any_of(node.op.subgraphs(), [&](const Subgraph& branch) {
      return is_joined_along(*branch, branch->inputs()[input - node.inputs.begin() - 1].value,
                             axis);
    });
  });
}

// Builds the graph with states, and keeps track of the old graph's values in it.
class FeedbackBuilder {
 public:
  FeedbackBuilder(const Graph& source, Links links)
      : source_(source), links_(std::move(links)), copies_(source.value_count()) {}

  Network build(Network network) && {
    add_inputs();
    add_states(network.notes);
    add_nodes();
    connect_states();
    add_outputs();
    for (SourceLayer& layer : network.layers) {
      for (Port& port : layer.outputs) port.value = copy_of(port.value);
      std::erase_if(layer.outputs, [](const Port& port) { return !port.value; });
    }
    network.graph = std::move(graph_);
    return network;
  }

 private:
  // No value if it depends on an input that the chosen outputs do not need.
  Value copy_of(Value value) {
    if (!value) return value;
    const Constant& constant = source_.fact(value).constant;
    Value& copy = copies_[value.index];
    if (!copy && constant) copy = graph_.add_constant(constant);
    return copy;
  }

  void add_inputs() {
    for (const auto& [name, value] : source_.inputs()) {
      if (links_.contains(value)) continue;
      const Shape& shape = source_.shape(value);
      copies_[value.index] = graph_.add_input(name, source_.dtype(value), shape);
      if (!shape.is_ranked()) continue;
      for (const Dim& size : shape.dims()) {
        if (const auto symbol = size.symbol_name()) given_sizes_.insert(*symbol);
      }
      if (!batch_ && shape.rank() > 0) batch_ = shape[0];
    }
  }

  bool is_given(const Dim& size) const {
    return given_sizes_.contains(size.symbol_name().value_or(""));
  }

  bool grows_along(Value input, int axis) const {
    const Shape& next = source_.shape(links_.at(input).value);
    const bool is_sum = next.is_ranked() && axis < next.rank() && !next[axis].is_number() &&
                        !next[axis].symbol_name();
    return is_sum || is_joined_along(source_, input, axis);
  }

  // Many files do not name their sizes, and so do not say that a state's batch is the inputs'.
  std::optional<int> unnamed_batch_axis(Value input) const {
    const Shape& shape = source_.shape(input);
    if (!batch_ || shape.is_fixed() || shape[0] == *batch_) return std::nullopt;
    if (std::ranges::any_of(shape.dims(), [&](const Dim& size) { return is_given(size); })) {
      return std::nullopt;
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!shape[axis].is_number() && !grows_along(input, axis)) return axis;
    }
    return std::nullopt;
  }

  void add_states(std::vector<std::string>& notes) {
    for (const State& state : source_.states()) {
      copies_[state.current.index] =
          graph_.add_state(state.name, state.initial, source_.shape(state.current));
    }
    std::vector<std::string> guessed;
    for (const auto& [name, value] : source_.inputs()) {
      if (!links_.contains(value)) continue;
      Shape shape = source_.shape(value);
      require(shape.is_ranked(), "input \"", name,
              "\" has no known rank to start from; give it with ", option("shapes", name, "SIZES"));
      if (const std::optional<int> axis = unnamed_batch_axis(value)) {
        shape = shape.with(*axis, *batch_);
        guessed.push_back(name);
      }
      std::vector<std::int64_t> sizes;
      for (const Dim& size : shape.dims()) sizes.push_back(size.is_number() ? size.number() : 0);
      copies_[value.index] = graph_.add_state(name, Tensor(source_.dtype(value), sizes), shape);
    }
    if (!guessed.empty()) {
      notes.push_back(text("in ", quoted_list(guessed),
                           ", the first free size that does not grow is taken to be the batch"));
    }
  }

  void add_nodes() {
    for (const Node& node : source_.nodes()) {
      std::vector<Value> inputs;
      for (const Value input : node.inputs) inputs.push_back(copy_of(input));
      if (std::ranges::count(inputs, Value()) != std::ranges::count(node.inputs, Value())) continue;
      graph_.set_origin(node.origin);
      try {
        auto copy = graph_.add_node(node.op, std::move(inputs)).begin();
        for (const Value output : node.outputs) copies_[output.index] = *copy++;
      } catch (const Error& error) {
        fail(node, ": ", error);
      }
    }
  }

  void connect_states() {
    for (const State& state : source_.states()) {
      if (const Value next = copy_of(state.next)) graph_.update_state(copy_of(state.current), next);
    }
    for (const auto& [input, output] : links_) {
      graph_.update_state(copy_of(input), copy_of(output.value));
    }
  }

  // A result that leaves the session has to be copied, so those that are fed back stay inside.
  void add_outputs() {
    std::set<std::string> fed_back;
    for (const auto& [input, output] : links_) fed_back.insert(output.name);
    if (fed_back.size() == source_.outputs().size()) fed_back.clear();
    for (const auto& [name, value] : source_.outputs()) {
      if (!fed_back.contains(name)) graph_.add_output(name, copy_of(value));
    }
  }

  const Graph& source_;
  Links links_;
  Graph graph_;
  // By value of the source.
  std::vector<Value> copies_;
  // The names of the free sizes of the inputs that remain, and the first one's first size.
  std::set<std::string> given_sizes_;
  std::optional<Dim> batch_;
};

}  // namespace

Network with_feedback(const Network& network, const std::map<std::string, std::string>& feedback) {
  return FeedbackBuilder(network.graph, links_in(network.graph, feedback)).build(network);
}

}  // namespace netlift
