#include "read/onnx/ops/recurrent_loop.h"

#include "ops/gather.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/loop.h"

namespace netlift::onnx {
namespace {

using ops::Recurrent;

// The next h, and an LSTM's next c. `x` is this step's projected input.
Operands next_states(const Recurrent& op, const CellFunctions& functions, Wire x,
                     const Loop::Iteration& iteration) {
  const Wire h = iteration.carried[0];
  const Wire weights = iteration.invariants[Recurrent::weights];
  const std::int64_t units = known_size(weights.shape()[0]);
  const auto part = [&](Wire gates, int index) {
    return slice(gates, -1, index * units, (index + 1) * units);
  };
  const auto clipped = [&](Wire sum) { return op.limit ? clamp(sum, -*op.limit, *op.limit) : sum; };
  const Wire recurrent_term = matmul(h, weights);
  const Wire sums = x + recurrent_term;
  if (op.cell == Recurrent::Cell::simple) return {functions.activation(clipped(sums))};
  if (op.cell == Recurrent::Cell::gru) {
    const Wire update = functions.gate(clipped(part(sums, 0)));
    const Wire reset = functions.gate(clipped(part(sums, 1)));
    const Wire bias = iteration.invariants[Recurrent::reset_bias];
    const Wire reset_term =
        op.resets_after ? reset * (bias ? part(recurrent_term, 2) + bias : part(recurrent_term, 2))
                        : matmul(reset * h, part(weights, 2));
    return {update * h + (1 - update) * functions.activation(clipped(part(x, 2) + reset_term))};
  }
  const auto gate = [&](int index, int peephole, Wire c) {
    const Wire table = iteration.invariants[Recurrent::peepholes];
    const Wire sum = part(sums, index);
    return functions.gate(clipped(table ? sum + pick(table, 0, peephole) * c : sum));
  };
  const Wire old_c = iteration.carried[1];
  const Wire input = gate(0, 0, old_c);
  const Wire c = (functions.couples_gates ? 1 - input : gate(1, 1, old_c)) * old_c +
                 input * functions.activation(clipped(part(sums, 2)));
  return {gate(3, 2, c) * functions.output_activation(c), c};
}

}  // namespace

std::vector<Wire> recurrent_as_loop(const Recurrent& op, const CellFunctions& functions,
                                    const std::vector<Wire>& inputs) {
  const auto in_step_order = [&](Wire x) { return x && op.backwards ? reverse(x, 1) : x; };
  const Wire projected = inputs[Recurrent::projected];
  const Wire zeros =
      expand(projected.scalar(0), {size_of(projected, 0), size_of(inputs[Recurrent::weights], 0)});
  const auto or_zeros = [&](Wire state) { return state ? state : zeros; };
  Loop loop{length_of(projected, 1),
            {},
            {or_zeros(inputs[Recurrent::initial_h])},
            {inputs.begin(), inputs.end()}};
  if (op.cell == Recurrent::Cell::lstm)
    loop.carried.emplace_back(or_zeros(inputs[Recurrent::initial_c]));
  for (const auto timed : {Recurrent::projected, Recurrent::mask})
    loop.invariants[timed] = in_step_order(inputs[timed]);
  loop.body = [&](const Loop::Iteration& iteration) -> Loop::BodyResult {
    const auto now = [&](Recurrent::Input input) {
      return emit(ops::Gather{1}, {iteration.invariants[input], iteration.number});
    };
    Operands states = next_states(op, functions, now(Recurrent::projected), iteration);
    const Wire h = states[0];
    if (!iteration.invariants[Recurrent::mask]) return {states, {h}};
    const Wire is_active = unsqueeze(now(Recurrent::mask), {1});
    for (std::size_t index = 0; index < states.size(); ++index)
      states[index] = select(is_active, states[index], iteration.carried[index]);
    return {states, {only_where(is_active, h)}};
  };
  const Operands results = loop.add_to(projected.graph());
  std::vector<Wire> outputs{in_step_order(stacked(results.back(), 1))};
  outputs.insert(outputs.end(), results.begin(), results.end() - 1);
  return outputs;
}

}  // namespace netlift::onnx
