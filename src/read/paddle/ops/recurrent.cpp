#include "ops/recurrent.h"

#include "compose/split.h"
#include "ops/viterbi.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using ops::Recurrent;

Recurrent cell_of(OpReader& op) {
  using enum Recurrent::Cell;
  return op.choice<Recurrent>("mode", {{"RNN_TANH", {simple}},
                                       {"RNN_RELU", {simple, Activation::relu()}},
                                       {"LSTM", {lstm}},
                                       {"GRU", {.cell = gru, .resets_after = true}}});
}

// One direction of one layer. Matrices are [gates * units, inputs].
struct Direction {
  Wire input_weights;
  Wire state_weights;
  Wire input_bias;
  Wire state_bias;
  Wire initial_h;
  Wire initial_c;
};

std::vector<Wire> run_direction(const Recurrent& cell, Wire x, Direction one, Wire mask) {
  Wire reset_bias;
  if (cell.cell == Recurrent::Cell::gru) {
    // Paddle's gates are reset, update, candidate.
    const auto gates = [](Wire stacked) { return split_evenly(stacked, 0, 3); };
    for (Wire* stacked : {&one.input_weights, &one.state_weights, &one.input_bias}) {
      const std::vector<Wire> parts = gates(*stacked);
      *stacked = concat({parts[1], parts[0], parts[2]}, 0);
    }
    const std::vector<Wire> bias = gates(one.state_bias);
    reset_bias = bias[2];
    one.state_bias = concat({bias[1], bias[0], expand(x.scalar(0), {size_of(bias[2], 0)})}, 0);
  }
  const Wire projected =
      matmul(x, transpose(one.input_weights, {1, 0})) + (one.input_bias + one.state_bias);
  return emit_all(cell, {projected, transpose(one.state_weights, {1, 0}), one.initial_h,
                         one.initial_c, mask, reset_bias});
}

Wire rnn(OpReader& op) {
  if (op.number("dropout_prob", 0) != 0 && op.integer("num_layers", 1) > 1) op.require_inference();
  op.ignore("seed input_size hidden_size");
  op.variables("DropoutStateIn");
  Recurrent cell = cell_of(op);
  cell.zeroes_masked_steps = true;
  const std::int64_t directions = op.flag("is_bidirec") ? 2 : 1;
  const std::vector<Wire> weights = op.inputs("WeightList");
  const std::vector<Wire> initial = op.inputs("PreState");
  const std::int64_t count = std::ssize(weights) / 4;
  require(count > 0 && weights.size() % (4 * directions) == 0 &&
              count / directions == op.integer("num_layers", 1),
          weights.size(), " weights do not suit the layers");
  require(initial.size() == (cell.cell == Recurrent::Cell::lstm ? 2 : 1), initial.size(),
          " initial states do not suit the cell");

  Wire x = transpose(op.input("Input"), {1, 0, 2});
  const Wire lengths = op.optional_input("SequenceLength");
  const Wire mask = lengths ? arange(size_of(x, 1)) < unsqueeze(int64(lengths), {1}) : Wire();
  std::vector<std::vector<Wire>> finals(initial.size());
  std::vector<Wire> sequences;
  for (std::int64_t index = 0; index < count; ++index) {
    cell.backwards = index % directions == 1;
    // All the matrices come first, then all the biases.
    const Direction one{
        weights[2 * index],           weights[2 * index + 1],
        weights[2 * (count + index)], weights[2 * (count + index) + 1],
        pick(initial[0], 0, index),   initial.size() == 2 ? pick(initial[1], 0, index) : Wire()};
    const std::vector<Wire> results = run_direction(cell, x, one, mask);
    for (std::size_t state = 0; state < finals.size(); ++state)
      finals[state].push_back(results[state + 1]);
    sequences.push_back(results[0]);
    if (std::ssize(sequences) == directions) x = concat(std::exchange(sequences, {}), 2);
  }
  std::vector<Wire> states(finals.size());
  for (std::size_t state = 0; state < finals.size(); ++state)
    states[state] = stack(finals[state], 0);
  op.set_output("State", states);
  return transpose(x, {1, 0, 2});
}

Wire viterbi_decode(OpReader& op) {
  Wire scores = op.input("Input");
  const Wire transitions = op.input("Transition");
  const Wire lengths = int64(op.input("Length"));
  if (op.flag("include_bos_eos_tag", true)) {
    // The last row of the transitions scores the first tag, and the row before it the last.
    const Wire steps = unsqueeze(arange(size_of(scores, 1)), {1});
    const auto bonus = [&](Wire step, std::int64_t row) {
      return only_where(equal(steps, step), pick(transitions, 0, row));
    };
    scores = scores + bonus(steps.scalar(0), -1) + bonus(unsqueeze(lengths - 1.0, {1, 2}), -2);
  }
  const std::vector<Wire> best = emit_all(ops::Viterbi{}, {scores, transitions, lengths});
  op.set_output("Path", {slice(best[1], 1, 0, reduce(Reduction::max, lengths, {0}))});
  return best[0];
}

}  // namespace

OpFamily recurrent_ops() {
  return {
      {"rnn", rnn, "Input PreState WeightList SequenceLength DropoutStateIn",
       "Out DropoutState State"},
      {"viterbi_decode", viterbi_decode, "Input Transition Length", "Scores Path"},
  };
}

}  // namespace netlift::paddle
