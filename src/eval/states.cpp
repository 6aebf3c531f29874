#include "eval/states.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "tensor/extents.h"

namespace netlift {

States::States(const Graph& graph) : tensors_(graph.states().size()) {
  std::map<std::string, Axis> first_uses;
  const auto add_port = [&](const std::string& name, const Shape& shape) {
    std::vector<std::optional<Axis>> same_as(shape.is_ranked() ? shape.rank() : 0);
    for (int axis = 0; axis < std::ssize(same_as); ++axis) {
      const std::optional<std::string> symbol = shape[axis].symbol_name();
      if (!symbol) continue;
      const auto [first, is_new] = first_uses.emplace(*symbol, Axis{port_names_.size(), axis});
      if (!is_new) same_as[axis] = first->second;
    }
    port_names_.push_back(name);
    return same_as;
  };
  if (graph.states().empty()) return;
  for (const auto& [name, value] : graph.inputs()) {
    add_port(text("input \"", name, "\""), graph.shape(value));
  }
  const std::vector<int> uses = count_uses(graph);
  for (const State& state : graph.states()) {
    // A state that nothing reads is never updated, so it cannot follow the others' sizes.
    const Shape shape =
        uses[state.current.index] > 0 ? graph.shape(state.current) : Shape(state.initial.shape());
    rules_.push_back(
        {state.initial, shape, add_port(text("the state \"", state.name, "\""), shape)});
  }
}

const Tensor& States::start_of(Rule& rule, std::span<const Tensor> inputs) const {
  if (rule.shape.is_fixed()) {
    if (!rule.start) rule.start = rule.initial.tensor();
    return rule.start;
  }
  Extents sizes = rule.initial.shape();
  for (int axis = 0; axis < sizes.size(); ++axis) {
    const std::optional<Axis>& source = rule.same_as[axis];
    if (source && source->port < input_count()) {
      sizes[axis] = inputs[source->port].shape()[source->axis];
    }
  }
  if (!rule.start || !std::ranges::equal(rule.start.shape(), sizes)) {
    rule.start = Tensor(rule.initial.dtype(), {sizes.begin(), sizes.end()});
  }
  return rule.start;
}

// Rewrites of the graph rely on sizes of the same name being equal.
void States::check_shared_sizes(std::size_t index, std::span<const Tensor> inputs) const {
  const Rule& rule = rules_[index];
  for (int axis = 0; axis < std::ssize(rule.same_as); ++axis) {
    const std::optional<Axis>& source = rule.same_as[axis];
    if (!source) continue;
    const Tensor& other = source->port < input_count() ? inputs[source->port]
                                                       : tensors_[source->port - input_count()];
    const std::int64_t size = tensors_[index].shape()[axis];
    require(size == other.shape()[source->axis], "the size \"", rule.shape[axis], "\" is ",
            other.shape()[source->axis], " in ", port_names_[source->port], " but ", size, " in ",
            port_names_[input_count() + index], "; reset the session to start with another size");
  }
}

std::span<const Tensor> States::for_run(std::span<const Tensor> inputs) {
  for (std::size_t index = 0; index < size(); ++index) {
    if (!has_run_) tensors_[index] = start_of(rules_[index], inputs);
    check_shared_sizes(index, inputs);
  }
  return tensors_;
}

bool States::is_placeholder(std::size_t index, const Tensor& next) const {
  const Rule& rule = rules_[index];
  if (next.size() > 0 || rule.shape.is_fixed() || next.rank() != rule.shape.rank()) return false;
  for (int axis = 0; axis < next.rank(); ++axis) {
    const std::optional<Axis>& source = rule.same_as[axis];
    const bool is_settled =
        rule.shape[axis].is_number() || (source && source->port < input_count());
    if (is_settled && next.shape()[axis] == 0 && tensors_[index].shape()[axis] > 0) return true;
  }
  return false;
}

void States::advance(std::span<Tensor> next) {
  for (std::size_t index = 0; index < size(); ++index) {
    if (next[index] && is_placeholder(index, next[index])) next[index] = {};
    if (!next[index]) continue;
    require(may_have_sizes(rules_[index].shape, next[index].shape()),
            port_names_[input_count() + index], " has the shape ", rules_[index].shape,
            " but would become ", next[index].shape());
  }
  for (std::size_t index = 0; index < size(); ++index) {
    if (next[index]) tensors_[index] = std::move(next[index]);
  }
  has_run_ = true;
}

void States::reset() {
  std::ranges::fill(tensors_, Tensor());
  has_run_ = false;
}

}  // namespace netlift
