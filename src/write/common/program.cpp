#include "write/common/program.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "graph/network.h"

namespace netlift::write {
namespace {

// Walks a block backwards, keeps the ops that compute a `live` value, and marks their inputs live.
void keep_live_ops(Block& block, std::set<Value>& live, std::vector<Error>& errors) {
  live.insert(block.outputs.begin(), block.outputs.end());
  std::vector<TargetOp> kept;
  for (auto op = block.ops.rbegin(); op != block.ops.rend(); ++op) {
    if (std::ranges::none_of(op->outputs, [&](Value value) { return live.contains(value); }))
      continue;
    for (Block& inner : op->blocks) keep_live_ops(inner, live, errors);
    live.insert(op->inputs.begin(), op->inputs.end());
    if (op->error) errors.push_back(*op->error);
    kept.push_back(std::move(*op));
  }
  std::ranges::reverse(kept);
  block.ops = std::move(kept);
}

// Gives each value a unique name, and collects the constants.
class Namer {
 public:
  Namer(const Graph& graph, TargetProgram& program) : graph_(graph), program_(program) {}

  void name(Value value, const std::string& wanted) {
    if (program_.variables.contains(value)) return;
    std::string name = wanted;
    while (!taken_.insert(name).second) name = text(wanted, "_", ++repeats_[wanted]);
    program_.variables[value] = {name, graph_.dtype(value), graph_.shape(value)};
  }

  void name_within(Block& block, const std::string& owner) {
    for (const Value input : block.inputs) name(input, owner + "/in");
    for (TargetOp& op : block.ops) {
      const std::string stem = op.origin ? text(op.origin->layer().name, "/", op.type) : op.type;
      for (std::size_t index = 0; index < op.inputs.size(); ++index) {
        Value& input = op.inputs[index];
        if (input && graph_.fact(input).constant) input = stored(input, text(stem, ".", index));
      }
      for (const Value output : op.outputs) name(output, stem);
      for (Block& inner : op.blocks) name_within(inner, stem);
    }
  }

 private:
  // Stores a constant, unless an equal one is stored already, and returns the stored one. Equal
  // constants arise when a layer is called twice, since its weights are rearranged for each call.
  Value stored(Value value, const std::string& wanted) {
    Value& stored_as = stored_as_[value];
    if (stored_as) return stored_as;
    const Tensor values = graph_.fact(value).constant.tensor();
    const auto [found, is_new] =
        by_content_.emplace(std::tuple(values.dtype(), values.shape(), bytes_of(values)), value);
    if (is_new) {
      name(value, wanted);
      program_.variables[value].values = values;
      program_.constants.push_back(value);
    }
    return stored_as = found->second;
  }

  const Graph& graph_;
  TargetProgram& program_;
  // PaddlePaddle reserves these names for its lists of inputs and outputs.
  std::set<std::string> taken_{"feed", "fetch"};
  std::map<std::string, int> repeats_;
  std::map<Value, Value> stored_as_;
  std::map<std::tuple<DType, std::vector<std::int64_t>, std::string_view>, Value> by_content_;
};

}  // namespace

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()};
}

bool CarriedState::starts_at_zero() const {
  const Tensor values = initial.tensor();
  return bytes_of(values).find_first_not_of('\0') == std::string_view::npos;
}

Value add_variable(TargetProgram& program, Variable variable) {
  const Value value{program.variables.rbegin()->first.index + 1};
  program.variables[value] = std::move(variable);
  return value;
}

Value add_unread_constant(TargetProgram& program, const std::string& name, const Tensor& values) {
  for (const auto& [value, variable] : program.variables)
    require(variable.name != name, "the name \"", name, "\" is needed for a stored tensor");
  const Value value = add_variable(program, {name, values.dtype(), values.shape(), values});
  program.constants.push_back(value);
  return value;
}

void add_states(TargetProgram& program, const std::vector<CarriedState>& states) {
  program.states = states;
  for (const CarriedState& state : states) {
    if (state.starts_at_zero()) continue;
    const std::string name = initial_state_name(state.input);
    add_unread_constant(program, name, state.initial.tensor());
    program.notes.push_back(
        text("\"", state.input, "\" starts at the stored tensor \"", name, "\", not at zero"));
  }
}

std::int64_t count_ops(const Block& block) {
  std::int64_t count = std::ssize(block.ops);
  for (const TargetOp& op : block.ops) {
    for (const Block& inner : op.blocks) count += count_ops(inner);
  }
  return count;
}

std::vector<Error> drop_dead_ops(Block& main) {
  std::set<Value> live;
  std::vector<Error> errors;
  keep_live_ops(main, live, errors);
  std::ranges::reverse(errors);
  std::set<std::string> seen;
  std::erase_if(errors, [&](const Error& error) { return !seen.insert(error.what()).second; });
  return errors;
}

TargetProgram name_values(Block main, const Graph& graph, const std::vector<Port>& inputs,
                          const std::vector<Port>& outputs) {
  TargetProgram program;
  Namer namer(graph, program);
  const auto name_all = [&](const std::vector<Value>& values, const std::vector<Port>& ports) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      namer.name(values[index], ports[index].name);
      program.variables[values[index]].name = ports[index].name;
    }
  };
  name_all(main.inputs, inputs);
  name_all(main.outputs, outputs);
  namer.name_within(main, "");
  program.main = std::move(main);
  return program;
}

}  // namespace netlift::write
