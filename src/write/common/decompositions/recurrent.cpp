#include "write/common/decompositions/recurrent.h"

#include "compose/diagonal.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "write/common/decompositions/decompositions.h"
#include "write/common/layout.h"

namespace netlift::write {
namespace {

using ops::Recurrent;

// The arithmetic of one time step, on states [batch, units, spatial...].
class CellStep {
 public:
  CellStep(const NodeWriter& node, const Recurrent& op)
      : call_(node), op_(op), units_(node[Recurrent::weights].shape()[-2].number()) {}

  Wires operator()(Wire projected, const Wires& states) const {
    const Wire h = states[0];
    const Wire weights = call_[Recurrent::weights];
    if (op_.cell == Recurrent::Cell::gru) return {gru(projected, h, weights)};
    const Wire sums = projected + times(h, weights);
    if (op_.cell == Recurrent::Cell::simple) return {activated(op_.activation, sums)};
    const auto gate = [&](int index, int row, Wire c) {
      const Wire table = call_[Recurrent::peepholes];
      const Wire sum = part(sums, 1, index);
      return activated(op_.gate, table ? sum + per_unit(pick(table, 0, row), c) * c : sum);
    };
    const Wire c = gate(1, 1, states[1]) * states[1] +
                   gate(0, 0, states[1]) * activated(op_.activation, part(sums, 1, 2));
    return {gate(3, 2, c) * activate(op_.output_activation.value_or(op_.activation), c), c};
  }

 private:
  Wire gru(Wire projected, Wire h, Wire weights) const {
    const Wire gate_sums =
        part(projected, 1, 0, 2) + times(h, part(weights, weights.rank() - 1, 0, 2));
    const Wire gates = activated(op_.gate, gate_sums);
    const Wire update = part(gates, 1, 0);
    const Wire reset = part(gates, 1, 1);
    Wire recurrent_sum =
        times(op_.resets_after ? h : reset * h, part(weights, weights.rank() - 1, 2));
    if (op_.resets_after) {
      const Wire bias = call_[Recurrent::reset_bias];
      recurrent_sum = reset * (bias ? recurrent_sum + per_unit(bias, h) : recurrent_sum);
    }
    return update * h +
           (1 - update) * activated(op_.activation, part(projected, 1, 2) + recurrent_sum);
  }

  static Wire times(Wire state, Wire weights) {
    if (state.rank() == 2) return matmul(state, weights);
    return emit(ChannelsFirst{ops::Conv{{.padding = ops::Padding::same}}}, {state, weights});
  }

  static Wire per_unit(Wire values, Wire state) {
    return unsqueeze(values, axis_range(1, state.rank() - 1));
  }

  // The slice of an axis that belongs to `count` gates from `first` on.
  Wire part(Wire x, int axis, std::int64_t first, std::int64_t count = 1) const {
    return slice(x, axis, first * units_, (first + count) * units_);
  }

  // Clips a sum to the cell's limit, if it has one, and applies the activation.
  Wire activated(const Activation& activation, Wire sum) const {
    if (op_.limit) sum = clamp(sum, -*op_.limit, *op_.limit);
    return activate(activation, sum);
  }

  const NodeWriter& call_;
  const Recurrent& op_;
  std::int64_t units_;
};

Wires decompose_recurrent(NodeWriter& node, const Recurrent& op) {
  // [time, batch, gates * units, spatial...]
  const Wire steps = move_axis(move_axis(node[Recurrent::projected], -1, 2), 1, 0);
  const Wire time = length_of(steps, 0);
  const Wire zeros = expand(
      steps.scalar(0),
      {size_of(steps, 1), size_of(node[Recurrent::weights], -2), sizes_of(steps, 3, steps.rank())});
  const std::size_t state_count = op.cell == Recurrent::Cell::lstm ? 2 : 1;
  Wires carried;
  for (std::size_t index = 0; index < state_count; ++index) {
    const Wire given = node[Recurrent::initial_h + index];
    carried.push_back(given ? move_axis(given, -1, 1) : zeros);
  }
  const Wire mask = node[Recurrent::mask];
  const bool collects = node.uses(node.result(Recurrent::sequence)) > 0;
  const bool repeats_output = collects && mask && !op.zeroes_masked_steps;
  if (repeats_output) carried.push_back(zeros);

  const CellStep cell(node, op);
  const auto iteration = [&](Wire number, const Wires& now) {
    const Wire step = op.backwards ? time - 1 - number : number;
    Wires next = cell(take_nonnegative(steps, step), now);
    Wire shown = next[0];
    if (mask) {
      const Wire is_active =
          unsqueeze(take_nonnegative(mask, step, 1), axis_range(1, zeros.rank()));
      shown = select(is_active, shown, repeats_output ? now.back() : zeros);
      for (std::size_t index = 0; index < state_count; ++index)
        next[index] = select(is_active, next[index], now[index]);
    }
    if (repeats_output) next.push_back(shown);
    return Loop::Iteration{{}, next, collects ? Wires{shown} : Wires{}};
  };
  const Wires results =
      counted_loop(node, time, carried, collects ? Wires{zeros} : Wires{}, iteration);

  Wire sequence = collects ? results.back() : unsqueeze(results[0], {0});
  if (op.backwards) sequence = reverse(sequence, 0);
  Wires outputs{move_axis(move_axis(sequence, 0, 1), 2, -1)};
  for (std::size_t index = 0; index < state_count; ++index)
    outputs.push_back(move_axis(results[index], 1, -1));
  return outputs;
}

// For each row of x [batch, time, ...], its steps at `places` [batch, time].
Wire steps_at(Wire x, Wire places) { return take_nonnegative(x, places, 1, 1); }

}  // namespace

RecurrentLayer::RecurrentLayer(const Recurrent& attributes, const Wires& inputs)
    : op(attributes),
      units(inputs[Recurrent::weights].shape()[0].number()),
      x(inputs[Recurrent::projected]),
      weights(inputs[Recurrent::weights]) {
  const auto given = [&](std::size_t index) {
    return index < inputs.size() ? inputs[index] : Wire();
  };
  const auto state = [&](std::size_t index) {
    return given(index) && !is_zeros(given(index)) ? given(index) : Wire();
  };
  initial_h = state(Recurrent::initial_h);
  initial_c = state(Recurrent::initial_c);
  mask = given(Recurrent::mask);
  peepholes = given(Recurrent::peepholes);

  const std::int64_t width = units * op.gate_count();
  bias = state_bias = x.constant(Tensor(x.dtype(), {width}));
  if (op.resets_after && given(Recurrent::reset_bias))
    state_bias = pad(given(Recurrent::reset_bias), {2 * units}, {0});
  const passes::Operands sum = passes::operands_of(x, BinaryFunction::add);
  if (sum && is_constant(sum.right) && sum.left.shape() == x.shape() &&
      sum.right.shape().size() == width && sum.right.shape()[-1] == width) {
    bias = reshape(sum.right, {width});
    x = sum.left;
  }
  const auto projection = match<ops::MatMul>(x);
  const bool is_dense =
      projection && projection.inputs[1].shape().is_fixed() && projection.inputs[1].rank() == 2;
  kernel =
      is_dense ? projection.inputs[1] : eye(x.integers({width}), x.integers({width}), x.dtype());
  if (is_dense) x = projection.inputs[0];
}

Wire RecurrentLayer::by_gate(Wire values, const Axes& order) const {
  Wires gates;
  gates.reserve(order.size());
  for (const std::int64_t gate : order)
    gates.push_back(slice(values, -1, gate * units, (gate + 1) * units));
  return move_axis(concat(gates, -1), -1, 0);
}

Wires with_lengths(const RecurrentLayer& layer, const NativeRecurrence& run) {
  const Axes swapped{1, 0, 2};
  if (!layer.mask) {
    Wires outputs = run(transpose(layer.x, swapped), {});
    outputs[0] = transpose(outputs[0], swapped);
    return outputs;
  }
  const Wire time = length_of(layer.x, 1);
  const Wire marks = int64(layer.mask);
  const Wire lengths = sum(marks, {1}, true);
  // Sorting by these keys puts the unmasked steps first. No two are equal, so the order does not
  // depend on how a runtime breaks ties.
  const Wire keys = arange(time) - marks * time;
  const Wire order = argsort(keys, 1);
  Wires outputs = run(transpose(steps_at(layer.x, order), swapped), int32(squeeze(lengths, {1})));

  // A masked step repeats the output of the unmasked step before it, if there is one.
  const bool backwards = layer.op.backwards;
  const Wire seen = cumulative_sum(marks, 1);
  const Wire places = backwards ? seen - marks : seen - 1;
  const Wire is_shown = layer.op.zeroes_masked_steps ? layer.mask
                        : backwards                  ? (places < lengths)
                                                     : (seen.scalar(0) < seen);
  const Wire sequence =
      steps_at(transpose(outputs[0], swapped), clamped(places, time.scalar(0), time - 1));
  outputs[0] = only_where(unsqueeze(is_shown, {2}), sequence);

  // For a row of no steps ONNX Runtime gives zeros as the last states, and not the initial ones.
  for (std::size_t index = 1; index < outputs.size(); ++index) {
    const Wire initial = index == 1 ? layer.initial_h : layer.initial_c;
    if (initial) outputs[index] = select(lengths.scalar(0) < lengths, outputs[index], initial);
  }
  return outputs;
}

void add_recurrent_decompositions(TranslationTable& table) {
  table.add<Recurrent>(decompose_recurrent);
}

}  // namespace netlift::write
