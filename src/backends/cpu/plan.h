#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/engine.h"
#include "runtime/lower.h"
#include "runtime/placement.h"

namespace netlift::runtime {

/// A state's value, and room for the next, so that a run that fails changes nothing.
struct StateBuffers {
  Tensor current;
  Tensor spare;
};

/// A graph made ready to run at one set of input shapes.
class Plan {
 public:
  /// Lowers the graph for the shapes of `inputs`, and packs the weights that `store` lacks.
  Plan(const Graph& simplified, std::span<const Tensor> inputs, WeightStore& store,
       const kernels::Target& target);
  // The schedule points into the graph.
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  bool fits(std::span<const Tensor> inputs) const;

  std::int64_t arena_bytes() const { return placement_.arena_bytes; }
  /// Gives the plan its memory, which other plans may use between its runs.
  void attach(std::byte* arena);

  /// `states` are those of the simplified graph. Each step's time is added to `times` if it is set.
  /// An output that arrives as a tensor is written; the plan supplies the others.
  void run(std::span<const Tensor> inputs, std::span<StateBuffers> states,
           std::span<Tensor> outputs, kernels::ThreadPool& pool, std::vector<StepTime>* times);

 private:
  // A bound step: a kernel, or the handles that a node's reference code takes.
  struct Call {
    Action action;
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
    bool has_fixed_shapes;
  };

  struct Output {
    // Empty if the shape depends on data.
    std::optional<std::vector<std::int64_t>> shape;
    // Two, since a caller often holds the last result while asking for the next.
    std::array<Tensor, 2> tensors;
  };

  Value storage(Value value) const { return schedule_.storage[value.index]; }
  void*& address(Value value) { return addresses_[storage(value).index]; }
  void bind_constant(Value value, WeightStore& store);
  Tensor view(Value value);
  void feed(Value value, const Tensor& tensor);
  const Tensor& free_tensor(std::size_t index);
  void prepare_outputs(std::span<Tensor> outputs);
  void run_step(std::size_t index, kernels::ThreadPool& pool);
  void run_unplanned(const Node& node, const Call& call);
  void read_into(Value value, Tensor& tensor);
  void finish(std::span<StateBuffers> states, std::span<Tensor> outputs);

  Graph graph_;
  Schedule schedule_;
  Placement placement_;
  std::vector<std::vector<std::int64_t>> input_shapes_;
  // Where each of this graph's states is among those of the simplified graph.
  std::vector<std::size_t> state_numbers_;
  std::vector<Tensor> constants_;
  std::vector<Call> calls_;
  std::vector<Output> outputs_;
  std::byte* arena_ = nullptr;
  std::vector<void*> addresses_;
  // The values whose shape depends on data, during a run. Empty if the graph has none.
  std::vector<Tensor> unplanned_;
};

}  // namespace netlift::runtime
