#include "ops/recurrent.h"

#include "backends/cpu/kernels/recurrence.h"
#include "backends/cpu/steps/products.h"
#include "backends/cpu/steps/sliding.h"

namespace netlift::cpu {
namespace {

using ops::Recurrent;

struct Recur {
  void run(const Buffers& buffers) const {
    tensors.pack(buffers);
    const std::vector<Value>& outputs = step.outputs();
    const kernels::RecurrenceOperands operands{
        .projected = buffers(step.input(Recurrent::projected)),
        .weights = tensors.packed(buffers),
        .initial_h = buffers(step.input(Recurrent::initial_h)),
        .initial_c = buffers(step.input(Recurrent::initial_c)),
        .mask = buffers.of<const bool>(step.input(Recurrent::mask)),
        .reset_bias = buffers(step.input(Recurrent::reset_bias)),
        .sequence = buffers(outputs[Recurrent::sequence]),
        .h = buffers(outputs[Recurrent::final_h]),
        .c = outputs.size() > Recurrent::final_c ? buffers(outputs[Recurrent::final_c]) : nullptr};
    kernels::run_recurrence(recurrence, operands, buffers.scratch + scratch, buffers.pool);
  }

  const Step& step;
  kernels::Recurrence recurrence;
  ProductTensors tensors;
  std::int64_t scratch;
};

std::pair<kernels::Cell::Kind, Kernel> kind_of(const Recurrent& op) {
  using Kind = kernels::Cell::Kind;
  if (op.cell == Recurrent::Cell::simple) return {Kind::simple, Kernel::simple_rnn};
  if (op.cell == Recurrent::Cell::lstm) return {Kind::lstm, Kernel::lstm};
  if (op.resets_after) return {Kind::gru_reset_after, Kernel::gru};
  return {Kind::gru_reset_before, Kernel::reset_first_gru};
}

std::optional<Launch> launch_recurrent(const kernels::Cell& cell, const Step& step,
                                       const Shapes& shapes, const kernels::Target& target) {
  const Sizes& state = shapes[step.outputs()[Recurrent::final_h]];
  const std::int64_t time = shapes[step.input(Recurrent::projected)][1];
  const Value weights = step.input(Recurrent::weights);
  const kernels::Windows windows =
      windows_over(state, ops::Window{.padding = ops::Padding::same}, shapes[weights]);
  const auto recurrence = kernels::plan_recurrence(cell, windows, time, target);
  if (!recurrence) return std::nullopt;

  Scratch scratch;
  Launch launch(Recur{step,
                      *recurrence,
                      {step, weights, recurrence->gates.weights, scratch},
                      scratch.reserve(recurrence->scratch_size())});
  launch.scratch_floats = scratch.floats();
  describe_windows(launch, windows, state, {{Extent::time, time}});
  return launch;
}

}  // namespace

std::optional<Step> lower_recurrent(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<Recurrent>();
  if (op == nullptr || op->output_activation || op->limit ||
      !has_windows(lowering.shape(node.outputs[Recurrent::final_h])))
    return std::nullopt;
  const auto [kind, kernel] = kind_of(*op);
  const kernels::Cell cell{kind, op->activation, op->gate, op->backwards, op->zeroes_masked_steps};
  Step step(kernel, node, std::bind_front(launch_recurrent, cell));
  if (step.input(Recurrent::peepholes)) return std::nullopt;
  set_weights(lowering, step, step.input(Recurrent::weights), [&](const Sizes& weights) {
    return kernels::convolution_layout(product(weights) / weights.back(), weights.back(),
                                       cell.gates());
  });
  for (const auto index :
       {Recurrent::initial_h, Recurrent::initial_c, Recurrent::mask, Recurrent::reset_bias}) {
    if (step.input(index)) step.inputs.push_back(step.input(index));
  }
  return step;
}

}  // namespace netlift::cpu
