#include "ops/recurrent.h"

#include "backends/cpu/kernels/recurrence.h"
#include "runtime/steps/products.h"
#include "runtime/steps/sliding.h"

namespace netlift::runtime {
namespace {

using ops::Recurrent;

struct Recur {
  void bind(WeightStore& store) { weights.bind(store); }
  void run(const Frame& frame) const {
    weights.pack(frame);
    const kernels::RecurrenceOperands operands{
        .projected = frame(inputs[Recurrent::projected]),
        .weights = weights.packed(frame),
        .initial_h = frame(inputs[Recurrent::initial_h]),
        .initial_c = frame(inputs[Recurrent::initial_c]),
        .mask = static_cast<const bool*>(frame.address(inputs[Recurrent::mask])),
        .reset_bias = frame(inputs[Recurrent::reset_bias]),
        .sequence = frame(outputs[Recurrent::sequence]),
        .h = frame(outputs[Recurrent::final_h]),
        .c = frame(outputs[Recurrent::final_c])};
    kernels::recur(recurrence, operands, frame.scratch + scratch, frame.pool);
  }

  kernels::Recurrence recurrence;
  Matrices weights;
  std::int64_t scratch;
  std::array<Value, Recurrent::reset_bias + 1> inputs;
  std::array<Value, Recurrent::final_c + 1> outputs;
};

std::pair<kernels::Cell::Kind, std::string_view> kind_of(const Recurrent& op) {
  using Kind = kernels::Cell::Kind;
  if (op.cell == Recurrent::Cell::simple) return {Kind::simple, "simple rnn"};
  if (op.cell == Recurrent::Cell::lstm) return {Kind::lstm, "lstm"};
  if (op.resets_after) return {Kind::gru_reset_after, "gru"};
  return {Kind::gru_reset_before, "reset-first gru"};
}

}  // namespace

std::optional<Step> lower_recurrent(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<Recurrent>();
  if (op == nullptr || op->output_activation || op->limit) return std::nullopt;
  if (node.inputs.size() > Recurrent::peepholes && node.inputs[Recurrent::peepholes])
    return std::nullopt;
  const Sizes state = lowering.sizes(node.outputs[Recurrent::final_h]);
  const std::int64_t time = lowering.sizes(node.inputs[Recurrent::projected])[1];
  const auto windows = windows_over(state, ops::Window{.padding = ops::Padding::same},
                                    lowering.sizes(node.inputs[Recurrent::weights]));
  if (!windows) return std::nullopt;
  const auto [kind, name] = kind_of(*op);
  const auto recurrence = kernels::plan_recurrence(
      {kind, op->activation, op->gate, op->backwards, op->zeroes_masked_steps}, *windows, time,
      lowering.target());
  if (!recurrence) return std::nullopt;

  Step step = sliding_step(name, node, *windows, static_cast<int>(state.size()) - 2);
  step.sizes.push_back({"time", time});
  Recur work{*recurrence,
             Matrices(lowering, step, node.inputs[Recurrent::weights], recurrence->gates.weights),
             step.reserve(recurrence->scratch_size())};
  for (std::size_t index = 0; index < std::min(node.inputs.size(), work.inputs.size()); ++index) {
    if (index != Recurrent::weights) work.inputs[index] = step.read(node.inputs[index]);
  }
  std::ranges::copy(node.outputs, work.outputs.begin());
  step.implement(std::move(work));
  return step;
}

}  // namespace netlift::runtime
