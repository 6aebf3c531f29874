#include "runtime/engine.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift::runtime {
namespace {

void let_go_of(std::span<Tensor> tensors) { std::ranges::fill(tensors, Tensor()); }

}  // namespace

void copy_to_destination(const std::string& output, const Tensor& result, Tensor destination) {
  require(destination.shape() == result.shape(), "output \"", output, "\" has the shape ",
          result.shape(), " but its buffer has ", destination.shape());
  if (result.bytes().data() == destination.bytes().data()) return;
  std::ranges::copy(result.bytes(), destination.bytes().begin());
}

Engine::Engine(std::shared_ptr<const Program> program, std::unique_ptr<Backend> backend)
    : program_(std::move(program)),
      backend_(std::move(backend)),
      stage_(make_stage(program_->graph(), *backend_)),
      inputs_(program_->graph()->inputs().size()),
      outputs_(program_->graph()->outputs().size()),
      state_count_(program_->initial_states().size()) {
  reset_states();
}

void Engine::check_inputs(std::span<const Tensor> inputs) const {
  const Graph& graph = *program_->graph();
  require(inputs.size() == inputs_.size() - state_count_, "the graph has ",
          inputs_.size() - state_count_, " inputs but ", inputs.size(), " were given");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& [name, value] = graph.inputs()[index];
    require(bool(inputs[index]), "the input \"", name, "\" was not given");
    require(inputs[index].dtype() == graph.dtype(value), "the input \"", name, "\" must be ",
            graph.dtype(value), ", not ", inputs[index].dtype());
  }
}

std::span<const Tensor> Engine::run(std::span<const Tensor> inputs,
                                    std::span<const Tensor> destinations, Profile* profile) {
  check_inputs(inputs);
  const Graph& graph = *program_->graph();
  const std::span<Tensor> given = std::span(inputs_).first(inputs.size());
  const std::span<Tensor> states = std::span(inputs_).last(state_count_);
  const std::span<Tensor> results = std::span(outputs_).first(outputs_.size() - state_count_);
  const std::span<Tensor> next_states = std::span(outputs_).last(state_count_);

  // The inputs may be the last run's list of outputs, so they are copied before that is cleared.
  std::ranges::copy(inputs, given.begin());
  let_go_of(results);
  std::ranges::copy(destinations, results.begin());
  try {
    stage_->run(inputs_, outputs_, profile);
    for (std::size_t index = 0; index < destinations.size(); ++index) {
      copy_to_destination(graph.outputs()[index].name, results[index], destinations[index]);
    }
    for (std::size_t index = 0; index < state_count_; ++index) {
      require(next_states[index].shape() == states[index].shape(), "the state \"",
              graph.inputs()[given.size() + index].name, "\" has the shape ", states[index].shape(),
              " but would become ", next_states[index].shape());
    }
  } catch (...) {
    let_go_of(given);
    let_go_of(outputs_);
    throw;
  }
  let_go_of(given);
  std::ranges::move(next_states, states.begin());
  if (destinations.empty()) return results;
  let_go_of(results);
  return destinations;
}

Profile Engine::profile(std::span<const Tensor> inputs) {
  Profile times;
  run(inputs, {}, &times);
  return times;
}

// No stage writes to its inputs, so the first run can read the constants themselves.
void Engine::reset_states() {
  std::ranges::transform(program_->initial_states(),
                         inputs_.end() - std::ssize(program_->initial_states()),
                         [](const Constant& initial) { return initial.tensor(); });
}

}  // namespace netlift::runtime
