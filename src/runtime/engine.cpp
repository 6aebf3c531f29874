#include "runtime/engine.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift::runtime {
namespace {

// Memory that this many runs in a row have had little use for is given back. Allocating it again
// then costs little next to those runs.
constexpr int runs_between_trims = 128;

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
      workspace_(std::make_unique<Workspace>(Workspace{std::move(backend)})),
      stage_(make_stage(program_->graph(), {*workspace_})),
      inputs_(program_->graph()->inputs().size()),
      outputs_(program_->graph()->outputs().size()),
      states_(program_->initial_states()) {}

void Engine::check_inputs(std::span<const Tensor> inputs) const {
  const Graph& graph = *program_->graph();
  require(inputs.size() == inputs_.size() - states_.size(), "the graph has ",
          inputs_.size() - states_.size(), " inputs but ", inputs.size(), " were given");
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
  const std::span<Tensor> results = std::span(outputs_).first(outputs_.size() - states_.size());
  const std::span<Tensor> next_states = std::span(outputs_).last(states_.size());

  // The inputs may be the last run's list of outputs, so they are copied before that is cleared.
  std::ranges::copy(inputs, given.begin());
  let_go_of(results);
  std::ranges::copy(destinations, results.begin());
  workspace_->given = given;
  try {
    trim_now_and_then();
    // No stage writes to its inputs, so a failed run leaves these as they are.
    std::ranges::copy(states_.for_run(given), inputs_.begin() + std::ssize(given));
    stage_->run(inputs_, outputs_, profile);
    for (std::size_t index = 0; index < destinations.size(); ++index) {
      copy_to_destination(graph.outputs()[index].name, results[index], destinations[index]);
    }
    states_.advance(next_states);
  } catch (...) {
    let_go_of(inputs_);
    let_go_of(outputs_);
    throw;
  }
  let_go_of(inputs_);
  if (destinations.empty()) return results;
  let_go_of(results);
  return destinations;
}

Profile Engine::profile(std::span<const Tensor> inputs) {
  Profile times;
  run(inputs, {}, &times);
  return times;
}

void Engine::reset_states() { states_.reset(); }

void Engine::trim_now_and_then() {
  if (++runs_since_trim_ <= runs_between_trims) return;
  runs_since_trim_ = 1;
  stage_->trim();
  workspace_->backend->trim();
  const auto [held, needed] = workspace_->lists.take_usage();
  if (is_oversized(held, needed)) workspace_->lists = {};
}

}  // namespace netlift::runtime
