#include "write/common/decompositions/recurrent.h"

#include "write/paddle/dialect.h"

namespace netlift::paddle_writer {
namespace {

using ops::Recurrent;

// Empty for a cell that Paddle's `rnn` does not have.
std::string mode_of(const Recurrent& op) {
  const Recurrent usual{op.cell};
  if (op.limit || op.output_activation) return "";
  if (op.cell == Recurrent::Cell::simple && op.activation == Activation::relu()) return "RNN_RELU";
  if (op.activation != usual.activation) return "";
  if (op.cell == Recurrent::Cell::simple) return "RNN_TANH";
  if (op.gate != usual.gate) return "";
  return op.cell == Recurrent::Cell::lstm ? "LSTM" : op.resets_after ? "GRU" : "";
}

Wires write_rnn(Call& call, const writing::RecurrentLayer& layer, Wire steps, Wire lengths) {
  // Paddle has a GRU's reset gate first.
  const Axes order =
      layer.op.cell == Recurrent::Cell::gru ? Axes{1, 0, 2} : axis_range(0, layer.op.gate_count());
  Operands operands{{"Input", steps},
                    {"WeightList", call.weight(layer.by_gate(layer.kernel, order))},
                    {"WeightList", call.weight(layer.by_gate(layer.weights, order))},
                    {"WeightList", layer.by_gate(layer.bias, order)},
                    {"WeightList", layer.by_gate(layer.state_bias, order)},
                    {"SequenceLength", lengths}};
  const Fact state{steps.dtype(), {1, steps.shape()[1], layer.units}};
  Results results{{"Out", {steps.dtype(), steps.shape().with(2, layer.units)}}};
  Wires initial{layer.initial_h, layer.initial_c};
  initial.resize(layer.op.cell == Recurrent::Cell::lstm ? 2 : 1);
  for (const Wire given : initial) {
    operands.emplace_back("PreState",
                          given ? unsqueeze(given, {0})
                                : expand(steps.scalar(0), {1, size_of(steps, 1), layer.units}));
    results.emplace_back("State", state);
  }
  for (const char* slot : {"DropoutState", "Reserve"})
    results.emplace_back(slot, Fact{DType::uint8, Shape::unknown(1)});
  Wires outputs = write(call, "rnn", operands,
                        {{"mode", mode_of(layer.op)},
                         {"input_size", layer.kernel.shape()[0].number()},
                         {"hidden_size", layer.units},
                         {"num_layers", 1},
                         {"is_bidirec", false},
                         {"dropout_prob", 0.0},
                         {"seed", 0},
                         {"is_test", true}},
                        results);
  outputs.resize(1 + initial.size());
  for (Wire& last : std::span(outputs).subspan(1)) last = squeeze(last, {0});
  return outputs;
}

Wires write_recurrent(Call& call, const Recurrent& op) {
  const Wire weights = call[Recurrent::weights];
  if (mode_of(op).empty() || !weights.shape().is_fixed() || weights.rank() != 2 ||
      call[Recurrent::peepholes]) {
    return {};
  }
  writing::RecurrentLayer layer(op, call.inputs());
  // `rnn` runs backwards only as half of a pair.
  layer.op.backwards = false;
  if (op.backwards) layer.x = reverse(layer.x, 1);
  if (op.backwards && layer.mask) layer.mask = reverse(layer.mask, 1);
  Wires outputs = writing::with_lengths(
      layer, [&](Wire steps, Wire lengths) { return write_rnn(call, layer, steps, lengths); });
  if (op.backwards) outputs[0] = reverse(outputs[0], 1);
  return outputs;
}

}  // namespace

void add_recurrent_ops(Table& table) { table.add<Recurrent>(write_recurrent); }

}  // namespace netlift::paddle_writer
