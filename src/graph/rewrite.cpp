#include "graph/rewrite.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift {
namespace {

class Rewriter {
 public:
  Rewriter(const Graph& source, Graph& target)
      : source_(source),
        source_uses_(count_uses(source)),
        mapped_(source.value_count()),
        result_(target),
        uses_(static_cast<std::int32_t>(target.value_count())) {}

  std::vector<Value> run(const Rule& rule, std::span<const Value> inputs) {
    require(inputs.size() == source_.inputs().size(), "the graph has ", source_.inputs().size(),
            " inputs but ", inputs.size(), " were given");
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      map(source_.inputs()[index].value, inputs[index]);
    }
    for (const State& state : source_.states()) {
      if (!is_used(state.current)) continue;
      map(state.current,
          result_.add_state(state.name, state.initial, source_.shape(state.current)));
    }
    std::shared_ptr<const Origin> outer_origin = result_.origin();
    for (const Node& node : source_.nodes()) {
      if (is_live(node, source_uses_)) copy(node, rule);
    }
    result_.set_origin(std::move(outer_origin));
    for (const State& state : source_.states()) {
      if (is_used(state.current)) result_.update_state(find(state.current), find(state.next));
    }
    std::vector<Value> outputs;
    for (const Port& output : source_.outputs()) outputs.push_back(find(output.value));
    return outputs;
  }

 private:
  bool is_used(Value value) const { return source_uses_[value.index] > 0; }

  void map(Value old_value, Value new_value) {
    mapped_[old_value.index] = new_value;
    uses_.add(new_value, source_uses_[old_value.index]);
  }

  // A constant is copied only when it is first read, so that unused ones are freed with the source.
  Value find(Value value) {
    if (!value) return {};
    if (!mapped_[value.index]) {
      require(bool(source_.fact(value).constant), ErrorKind::internal,
              "a node reads an input that was dropped");
      map(value, result_.add_constant(source_.fact(value).constant));
    }
    return mapped_[value.index];
  }

  void copy(const Node& node, const Rule& rule) {
    std::vector<Value> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value input : node.inputs) inputs.push_back(find(input));
    result_.set_origin(node.origin);
    try {
      const std::vector<Value>& kept = result_.add_node(node.op, inputs);
      std::vector<Value> outputs;
      if (rule) outputs = rule({result_, node.op, inputs, kept, uses_});
      if (outputs.empty()) outputs = kept;
      for (std::size_t index = 0; index < outputs.size(); ++index) {
        // If the rule replaced the node by one of its inputs, that input has lost this node as a
        // use.
        if (std::ranges::count(inputs, outputs[index]) > 0) uses_.add(outputs[index], -1);
        map(node.outputs[index], outputs[index]);
      }
    } catch (const Error& error) {
      fail(node, ": ", error);
    }
  }

  const Graph& source_;
  const std::vector<int> source_uses_;
  std::vector<Value> mapped_;
  Graph& result_;
  UseCounts uses_;
};

}  // namespace

void UseCounts::add(Value value, int count) {
  if (value.index < first_) return;
  const std::size_t at = value.index - first_;
  counts_.resize(std::max(counts_.size(), at + 1));
  counts_[at] += count;
}

bool UseCounts::is_one(Value value) const {
  // A value from before this rewrite began may have uses that were never counted.
  if (value.index < first_) return false;
  const std::size_t at = value.index - first_;
  return at >= counts_.size() || counts_[at] <= 1;
}

std::vector<Value> splice(Graph& target, const Graph& source, std::span<const Value> inputs,
                          const Rule& rule) {
  return Rewriter(source, target).run(rule, inputs);
}

Graph rewrite(const Graph& source, const Rule& rule, std::span<const Shape> input_shapes) {
  require(input_shapes.size() == source.inputs().size(), "the graph has ", source.inputs().size(),
          " inputs but ", input_shapes.size(), " shapes were given");
  Graph result;
  std::vector<Value> inputs;
  for (const auto& [name, value] : source.inputs()) {
    inputs.push_back(result.add_input(name, source.dtype(value), input_shapes[inputs.size()]));
  }
  const std::vector<Value> outputs = splice(result, source, inputs, rule);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    result.add_output(source.outputs()[index].name, outputs[index]);
  }
  return result;
}

Graph rewrite(const Graph& source, const Rule& rule) {
  std::vector<Shape> shapes;
  for (const Port& input : source.inputs()) shapes.push_back(source.shape(input.value));
  return rewrite(source, rule, shapes);
}

Graph prune(const Graph& source) { return rewrite(source, nullptr); }

}  // namespace netlift
