#include "write/common/decompositions/recurrent.h"

#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

using ops::Recurrent;

// The `mode` of Paddle's `rnn` op for this cell, or nothing if it has none.
std::string mode_of(const Recurrent& op) {
  const Recurrent usual{op.cell};
  if (op.limit || op.output_activation) return "";
  if (op.cell == Recurrent::Cell::simple && op.activation == Activation::relu()) return "RNN_RELU";
  if (op.activation != usual.activation) return "";
  if (op.cell == Recurrent::Cell::simple) return "RNN_TANH";
  if (op.gate != usual.gate) return "";
  return op.cell == Recurrent::Cell::lstm ? "LSTM" : op.resets_after ? "GRU" : "";
}

Wires write_rnn(NodeWriter& node, const RecurrentLayer& layer, Wire steps, Wire lengths) {
  // Paddle orders a GRU's gates as reset, update, candidate.
  const Axes order =
      layer.op.cell == Recurrent::Cell::gru ? Axes{1, 0, 2} : axis_range(0, layer.op.gate_count());
  Operands operands{{"Input", steps},
                    {"WeightList", node.weight(layer.by_gate(layer.kernel, order))},
                    {"WeightList", node.weight(layer.by_gate(layer.weights, order))},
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
  Wires outputs = write_op(node, "rnn", operands,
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

Wires write_recurrent(NodeWriter& node, const Recurrent& op) {
  const Wire weights = node[Recurrent::weights];
  if (mode_of(op).empty() || !weights.shape().is_fixed() || weights.rank() != 2 ||
      node[Recurrent::peepholes]) {
    return {};
  }
  RecurrentLayer layer(op, node.inputs());
  // `rnn` runs backwards only as half of a bidirectional pair, so the sequence is reversed instead.
  layer.op.backwards = false;
  if (op.backwards) layer.x = reverse(layer.x, 1);
  if (op.backwards && layer.mask) layer.mask = reverse(layer.mask, 1);
  Wires outputs = with_lengths(
      layer, [&](Wire steps, Wire lengths) { return write_rnn(node, layer, steps, lengths); });
  if (op.backwards) outputs[0] = reverse(outputs[0], 1);
  return outputs;
}

}  // namespace

void add_recurrent_ops(TranslationTable& table) { table.add<Recurrent>(write_recurrent); }

}  // namespace netlift::write::paddle
