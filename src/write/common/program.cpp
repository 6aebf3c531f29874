#include "write/common/program.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "graph/network.h"

namespace netlift::writing {
namespace {

void sweep_back(Block& block, std::set<Value>& live, std::vector<std::string>& obstacles) {
  live.insert(block.outputs.begin(), block.outputs.end());
  std::vector<Step> kept;
  for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
    if (std::ranges::none_of(step->outputs, [&](Value value) { return live.contains(value); }))
      continue;
    for (Block& inner : step->blocks) sweep_back(inner, live, obstacles);
    live.insert(step->inputs.begin(), step->inputs.end());
    if (!step->obstacle.empty()) obstacles.push_back(step->obstacle);
    kept.push_back(std::move(*step));
  }
  std::ranges::reverse(kept);
  block.steps = std::move(kept);
}

class Namer {
 public:
  Namer(const Graph& graph, Program& program) : graph_(graph), program_(program) {}

  void name(Value value, const std::string& wanted) {
    if (program_.variables.contains(value)) return;
    std::string name = wanted;
    while (!taken_.insert(name).second) name = text(wanted, "_", ++repeats_[wanted]);
    program_.variables[value] = {name, graph_.dtype(value), graph_.shape(value)};
  }

  void name_within(Block& block, const std::string& owner) {
    for (const Value input : block.inputs) name(input, owner + "/in");
    for (Step& step : block.steps) {
      const std::string stem = step.origin ? text(step.origin->name, "/", step.type) : step.type;
      for (std::size_t index = 0; index < step.inputs.size(); ++index) {
        Value& input = step.inputs[index];
        if (input && graph_.fact(input).constant) input = stored(input, text(stem, ".", index));
      }
      for (const Value output : step.outputs) name(output, stem);
      for (Block& inner : step.blocks) name_within(inner, stem);
    }
  }

 private:
  // A layer that is called twice has its weights rearranged twice, to the same values.
  Value stored(Value value, const std::string& wanted) {
    Value& twin = twins_[value];
    if (twin) return twin;
    const Tensor values = graph_.fact(value).constant.tensor();
    const auto [found, is_new] =
        by_content_.emplace(std::tuple(values.dtype(), values.shape(), bytes_of(values)), value);
    if (is_new) {
      name(value, wanted);
      program_.variables[value].values = values;
      program_.constants.push_back(value);
    }
    return twin = found->second;
  }

  const Graph& graph_;
  Program& program_;
  // PaddlePaddle keeps its inputs and outputs in variables of these names.
  std::set<std::string> taken_{"feed", "fetch"};
  std::map<std::string, int> repeats_;
  std::map<Value, Value> twins_;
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

Value add_variable(Program& program, Variable variable) {
  const Value value{program.variables.rbegin()->first.index + 1};
  program.variables[value] = std::move(variable);
  return value;
}

Value add_unread_constant(Program& program, const std::string& name, const Tensor& values) {
  for (const auto& [value, variable] : program.variables)
    require(variable.name != name, "the name \"", name, "\" is needed for a stored tensor");
  const Value value = add_variable(program, {name, values.dtype(), values.shape(), values});
  program.constants.push_back(value);
  return value;
}

void add_states(Program& program, const std::vector<CarriedState>& states) {
  program.states = states;
  for (const CarriedState& state : states) {
    if (state.starts_at_zero()) continue;
    const std::string name = initial_state_name(state.input);
    add_unread_constant(program, name, state.initial.tensor());
    program.notes.push_back(
        text("\"", state.input, "\" starts at the stored tensor \"", name, "\", not at zero"));
  }
}

std::int64_t count_steps(const Block& block) {
  std::int64_t count = std::ssize(block.steps);
  for (const Step& step : block.steps) {
    for (const Block& inner : step.blocks) count += count_steps(inner);
  }
  return count;
}

std::vector<std::string> drop_dead_steps(Block& main) {
  std::set<Value> live;
  std::vector<std::string> obstacles;
  sweep_back(main, live, obstacles);
  std::ranges::reverse(obstacles);
  std::set<std::string> seen;
  std::erase_if(obstacles, [&](const std::string& line) { return !seen.insert(line).second; });
  return obstacles;
}

Program name_values(Block main, const Graph& graph, const std::vector<std::string>& input_names,
                    const std::vector<std::string>& output_names) {
  Program program;
  Namer namer(graph, program);
  const auto name_all = [&](const std::vector<Value>& values, const auto& names) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      namer.name(values[index], names[index]);
      program.variables[values[index]].name = names[index];
    }
  };
  name_all(main.inputs, input_names);
  name_all(main.outputs, output_names);
  namer.name_within(main, "");
  program.main = std::move(main);
  return program;
}

}  // namespace netlift::writing
