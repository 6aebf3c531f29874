#include "runtime/engine.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/fail.h"
#include "runtime/plan.h"
#include "runtime/weight_store.h"

namespace netlift::runtime {
namespace {

// A plan holds no weights and no arena, only its steps and its outputs.
constexpr std::size_t most_plans = 32;

void clear_handles(std::vector<Tensor>& tensors) { std::ranges::fill(tensors, Tensor()); }

void check_inputs(const Graph& graph, std::span<const Tensor> inputs) {
  require(inputs.size() == graph.inputs().size(), "the graph has ", graph.inputs().size(),
          " inputs but ", inputs.size(), " were given");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& [name, value] = graph.inputs()[index];
    require(bool(inputs[index]), "the input \"", name, "\" was not given");
    require(inputs[index].dtype() == graph.dtype(value), "the input \"", name, "\" must be ",
            graph.dtype(value), ", not ", inputs[index].dtype());
  }
}

// Rewrites relied on the sizes that the graph declares, so no other may be planned for.
void check_shapes(const Graph& graph, std::span<const Tensor> inputs) {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& [name, value] = graph.inputs()[index];
    require(may_equal(graph.shape(value), Shape(inputs[index].shape())), "the input \"", name,
            "\" must have shape ", graph.shape(value), ", not ", inputs[index].shape());
  }
}

}  // namespace

void check_destination(const std::string& output, const std::vector<std::int64_t>& shape,
                       const Tensor& destination) {
  require(destination.shape() == shape, "output \"", output, "\" has the shape ", shape,
          " but its buffer has ", destination.shape());
}

struct Program::Parts {
  Parts(Graph simplified, Precision precision)
      : graph(std::move(simplified)), store(graph, precision) {}

  const Graph graph;
  WeightStore store;
};

Program::Program(Graph simplified, Precision precision)
    : parts_(std::make_unique<Parts>(std::move(simplified), precision)) {}

Program::~Program() = default;

const Graph& Program::graph() const { return parts_->graph; }

struct Engine::Parts {
  // Returns the plan for these shapes, and makes it the most recent.
  Plan& plan_for(std::span<const Tensor> tensors) {
    auto found = std::ranges::find_if(plans, [&](const auto& plan) { return plan->fits(tensors); });
    if (found == plans.end()) {
      add_plan(tensors);
      found = std::prev(plans.end());
    }
    std::rotate(plans.begin(), found, std::next(found));
    return *plans.front();
  }

  void add_plan(std::span<const Tensor> tensors) {
    check_shapes(program->graph(), tensors);
    auto plan = std::make_unique<Plan>(program->graph(), tensors, program->parts_->store,
                                       kernels::host_target(pool.threads()));
    if (plans.size() == most_plans) plans.pop_back();
    if (plan->arena_bytes() > arena_bytes) {
      arena = allocate(plan->arena_bytes());
      arena_bytes = plan->arena_bytes();
      for (const auto& older : plans) older->attach(arena.get());
    }
    plan->attach(arena.get());
    plans.push_back(std::move(plan));
  }

  std::span<const Tensor> run(std::span<const Tensor> given, std::span<const Tensor> destinations,
                              std::vector<StepTime>* times) {
    check_inputs(program->graph(), given);
    // What is given may be the last run's list of outputs.
    std::ranges::copy(given, inputs.begin());
    clear_handles(outputs);
    std::ranges::copy(destinations, outputs.begin());
    try {
      plan_for(inputs).run(inputs, states, outputs, pool, times);
    } catch (...) {
      clear_handles(inputs);
      clear_handles(outputs);
      throw;
    }
    clear_handles(inputs);
    if (destinations.empty()) return outputs;
    clear_handles(outputs);
    return destinations;
  }

  std::shared_ptr<const Program> program;
  kernels::ThreadPool pool;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<StateBuffers> states;
  // The most recently used comes first.
  std::vector<std::unique_ptr<Plan>> plans;
  std::shared_ptr<std::byte> arena;
  std::int64_t arena_bytes = 0;
};

Engine::Engine(std::shared_ptr<const Program> program, int threads)
    : parts_(new Parts{std::move(program), kernels::ThreadPool(threads)}) {
  const Graph& graph = parts_->program->graph();
  parts_->inputs.resize(graph.inputs().size());
  parts_->outputs.resize(graph.outputs().size());
  for (const State& state : graph.states()) {
    const auto buffer = [&] { return Tensor(state.initial.dtype(), state.initial.shape()); };
    parts_->states.push_back({buffer(), buffer()});
  }
  reset_states();
}

Engine::~Engine() = default;

std::span<const Tensor> Engine::run(std::span<const Tensor> inputs,
                                    std::span<const Tensor> destinations) {
  return parts_->run(inputs, destinations, nullptr);
}

std::vector<StepTime> Engine::profile(std::span<const Tensor> inputs) {
  std::vector<StepTime> times;
  parts_->run(inputs, {}, &times);
  return times;
}

void Engine::reset_states() {
  const Program& program = *parts_->program;
  for (std::size_t index = 0; index < parts_->states.size(); ++index) {
    const Tensor initial = program.parts_->store.plain(program.graph().states()[index].initial);
    std::ranges::copy(initial.bytes(), parts_->states[index].current.bytes().begin());
  }
}

int Engine::threads() const { return parts_->pool.threads(); }
std::int64_t Engine::arena_bytes() const { return parts_->arena_bytes; }

}  // namespace netlift::runtime
