#include "runtime/plan.h"

#include <algorithm>
#include <chrono>

#include "base/fail.h"
#include "base/host.h"
#include "eval/control_flow.h"
#include "graph/infer.h"
#include "passes/simplify.h"
#include "runtime/lowering.h"
#include "runtime/weight_store.h"

namespace netlift::runtime {
namespace {

Graph specialize_for(const Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.emplace_back(input.shape());
  return specialize(graph, shapes);
}

// Specialising may drop states, and keeps the order of the rest.
std::vector<std::size_t> number_states(const Graph& simplified, const Graph& specialized) {
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; numbers.size() < specialized.states().size(); ++number) {
    const State& state = simplified.states().at(number);
    const State& wanted = specialized.states()[numbers.size()];
    if (state.name == wanted.name && state.initial == wanted.initial) numbers.push_back(number);
  }
  return numbers;
}

void copy_elements(const Tensor& from, Tensor& to) {
  require(from.shape() == to.shape(), "expected a result of shape ", to.shape(), " but it is ",
          from.shape());
  std::ranges::copy(from.bytes(), to.bytes().begin());
}

}  // namespace

Plan::Plan(const Graph& simplified, std::span<const Tensor> inputs, WeightStore& store,
           const kernels::Target& target)
    : graph_(specialize_for(simplified, inputs)),
      schedule_(lower(graph_, target, sizing_of(simplified))),
      placement_(place(graph_, schedule_)),
      state_numbers_(number_states(simplified, graph_)),
      addresses_(graph_.value_count()) {
  for (const Tensor& input : inputs) input_shapes_.push_back(input.shape());
  for (const Step& step : schedule_.steps) {
    const Node& node = *step.nodes[0];
    try {
      for (const Value input : step.inputs) bind_constant(input, store);
      calls_.push_back({.action = step.bind ? step.bind(store) : nullptr,
                        .has_fixed_shapes = has_fixed_shapes(graph_, node)});
    } catch (const Error& error) {
      fail(node, ": ", error);
    }
    if (!calls_.back().has_fixed_shapes) unplanned_.resize(graph_.value_count());
  }
  for (const State& state : graph_.states()) bind_constant(state.next, store);
  for (const Port& output : graph_.outputs()) {
    bind_constant(output.value, store);
    const Shape& shape = graph_.shape(output.value);
    outputs_.push_back({shape.is_fixed() ? std::optional(shape.sizes()) : std::nullopt});
  }
}

void Plan::bind_constant(Value value, WeightStore& store) {
  const Constant& constant = graph_.fact(storage(value)).constant;
  if (!constant || address(value) != nullptr) return;
  address(value) = constants_.emplace_back(store.plain(constant)).bytes().data();
}

bool Plan::fits(std::span<const Tensor> inputs) const {
  return std::ranges::equal(inputs, input_shapes_, {}, &Tensor::shape);
}

// No tensor for no value, or for one whose shape depends on data.
Tensor Plan::view(Value value) {
  if (!value || !graph_.shape(value).is_fixed()) return {};
  return Tensor::view(graph_.dtype(value), graph_.shape(value).sizes(), address(value));
}

void Plan::attach(std::byte* arena) {
  arena_ = arena;
  for (Value value{0}; value.index < std::ssize(addresses_); ++value.index) {
    if (placement_.is_in_arena(value)) address(value) = arena + placement_.offsets[value.index];
  }
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    Call& call = calls_[index];
    if (call.action) continue;
    const Node& node = *schedule_.steps[index].nodes[0];
    call.inputs.clear();
    call.outputs.clear();
    for (const Value input : node.inputs) call.inputs.push_back(view(input));
    for (const Value output : node.outputs) call.outputs.push_back(view(output));
  }
}

void Plan::feed(Value value, const Tensor& tensor) {
  if (placement_.is_in_arena(value)) {
    std::ranges::copy(tensor.bytes(), static_cast<std::byte*>(address(value)));
  } else {
    // No step writes to what it reads.
    address(value) = const_cast<std::byte*>(tensor.bytes().data());
  }
}

// A tensor for an output of fixed shape, which the caller does not hold.
const Tensor& Plan::free_tensor(std::size_t index) {
  auto& [shape, tensors] = outputs_[index];
  const DType dtype = graph_.dtype(graph_.outputs()[index].value);
  if (!tensors[0].is_sole_handle()) std::swap(tensors[0], tensors[1]);
  if (!tensors[0].is_sole_handle()) tensors[0] = Tensor::uninitialized(dtype, *shape);
  // Until it is written, the spare takes only addresses.
  if (!tensors[1]) tensors[1] = Tensor::uninitialized(dtype, *shape);
  return tensors[0];
}

void Plan::prepare_outputs(std::span<Tensor> outputs) {
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    if (!outputs_[index].shape) continue;
    const Port& port = graph_.outputs()[index];
    if (outputs[index]) {
      check_destination(port.name, *outputs_[index].shape, outputs[index]);
    } else {
      outputs[index] = free_tensor(index);
    }
    if (placement_.is_written_in_place[index]) address(port.value) = outputs[index].bytes().data();
  }
}

void Plan::run_unplanned(const Node& node, const Call& call) {
  std::vector<Tensor> inputs = call.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Value input = node.inputs[index];
    if (!input) continue;
    if (!inputs[index]) {
      inputs[index] = unplanned_[input.index];
    } else if (placement_.is_in_arena(storage(input))) {
      // A result may share its input's memory, as a reshaped tensor does, and outlive its place.
      inputs[index] = inputs[index].clone();
    }
  }
  const std::vector<Tensor> results = run_op(node.op, inputs, run_reference);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (Tensor planned = call.outputs[index]) {
      copy_elements(results[index], planned);
    } else {
      unplanned_[node.outputs[index].index] = results[index];
    }
  }
}

void Plan::run_step(std::size_t index, kernels::ThreadPool& pool) {
  Call& call = calls_[index];
  const Node& node = *schedule_.steps[index].nodes[0];
  try {
    if (call.action) {
      auto* scratch = reinterpret_cast<float*>(arena_ + placement_.scratch_offsets[index]);
      call.action({schedule_.storage, addresses_, scratch, pool});
    } else if (call.has_fixed_shapes) {
      run_reference(node.op, call.inputs, call.outputs);
    } else {
      run_unplanned(node, call);
    }
  } catch (const Error& error) {
    fail(node, ": ", error);
  }
}

void Plan::read_into(Value value, Tensor& tensor) {
  if (!unplanned_.empty() && unplanned_[value.index]) {
    return copy_elements(unplanned_[value.index], tensor);
  }
  std::copy_n(static_cast<const std::byte*>(address(value)), tensor.bytes().size(),
              tensor.bytes().begin());
}

void Plan::finish(std::span<StateBuffers> states, std::span<Tensor> outputs) {
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const auto& [name, value] = graph_.outputs()[index];
    if (outputs_[index].shape) {
      if (!placement_.is_written_in_place[index]) read_into(value, outputs[index]);
    } else if (outputs[index]) {
      check_destination(name, unplanned_[value.index].shape(), outputs[index]);
      read_into(value, outputs[index]);
    } else {
      outputs[index] = unplanned_[value.index].clone();
    }
  }
  for (std::size_t index = 0; index < state_numbers_.size(); ++index) {
    const State& state = graph_.states()[index];
    try {
      read_into(state.next, states[state_numbers_[index]].spare);
    } catch (const Error& error) {
      fail("the state \"", state.name, "\": ", error);
    }
  }
  // Nothing can fail from here on.
  for (const std::size_t number : state_numbers_) {
    std::swap(states[number].current, states[number].spare);
  }
  std::ranges::fill(unplanned_, Tensor());
}

void Plan::run(std::span<const Tensor> inputs, std::span<StateBuffers> states,
               std::span<Tensor> outputs, kernels::ThreadPool& pool, std::vector<StepTime>* times) {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    feed(graph_.inputs()[index].value, inputs[index]);
  }
  for (std::size_t index = 0; index < state_numbers_.size(); ++index) {
    feed(graph_.states()[index].current, states[state_numbers_[index]].current);
  }
  prepare_outputs(outputs);
  const bool is_hosted = Host::is_present();
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    if (is_hosted) Host::poll();
    if (times == nullptr) {
      run_step(index, pool);
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    run_step(index, pool);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    const Step& step = schedule_.steps[index];
    times->push_back({step.nodes[0]->origin, step.kernel, time.count()});
  }
  finish(states, outputs);
}

}  // namespace netlift::runtime
