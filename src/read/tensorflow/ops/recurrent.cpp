// The fused cells of TensorFlow 1.

#include "ops/recurrent.h"
#include "ops/lists.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// One of `count` equal parts of the last axis.
Wire part(Wire x, int index, int count) {
  const Wire size = size_of(x, -1) / count;
  return slice(x, -1, size * index, size * (index + 1));
}

struct Lstm {
  // The operands of a cell, and its outputs.
  enum In : std::uint8_t { x, c, h, weights, peep_i, peep_f, peep_o, bias, operand_count };
  enum Out : std::uint8_t { next_c = 1, next_h = 6, output_count };

  explicit Lstm(NodeContext& node)
      : forget_gate(node.def.op == "BlockLSTMV2" ? 1 : 2),
        forget_bias(node.number("forget_bias", forget_gate == 1 ? 0 : 1)),
        clip(node.number("cell_clip", forget_gate == 1 ? 0 : 3)),
        has_peepholes(node.flag("use_peephole")) {}

  // The forget gate's position in the weights, 1 or 2. The input gate is always first and the
  // output gate last.
  int forget_gate;
  double forget_bias;
  double clip;
  bool has_peepholes;

  int candidate() const { return 3 - forget_gate; }

  std::vector<Wire> step(const std::vector<Wire>& in) const {
    const Wire sums = matmul(concat({in[x], in[h]}, 1), in[weights]) + in[bias];
    const auto gate = [&](Wire sum, Wire state, In peep) {
      return sigmoid(has_peepholes ? sum + state * in[peep] : sum);
    };
    const Wire input = gate(part(sums, 0, 4), in[c], peep_i);
    const Wire forget = gate(part(sums, forget_gate, 4) + forget_bias, in[c], peep_f);
    const Wire candidate_state = tanh(part(sums, candidate(), 4));
    Wire state = candidate_state * input + in[c] * forget;
    if (clip > 0) state = clamp(state, -clip, clip);
    const Wire output = gate(part(sums, 3, 4), state, peep_o);
    const Wire activated_state = tanh(state);
    return {
        input, state, forget, output, candidate_state, activated_state, activated_state * output};
  }

  // Every step's h, for a time-major input. Those from `length` on are zero.
  Wire sequence(const std::vector<Wire>& in, Wire length) const {
    const auto reordered = [&](Wire all, double added) {
      const Wire forget = part(all, forget_gate, 4);
      return concat({part(all, 0, 4), added == 0 ? forget : forget + added,
                     part(all, candidate(), 4), part(all, 3, 4)},
                    -1);
    };
    const Wire steps = transpose(in[x], {1, 0, 2});
    const Wire kernel = reordered(in[weights], 0);
    const Wire first_recurrent_row = size_of(kernel, 0) - size_of(kernel, 1) / 4;
    const Wire projected =
        matmul(steps, slice(kernel, 0, 0, first_recurrent_row)) + reordered(in[bias], forget_bias);
    const Wire mask = expand(arange(length_of(steps, 1)) < length, {sizes_of(steps, 0, 2)});
    const ops::Recurrent op{.cell = ops::Recurrent::Cell::lstm, .zeroes_masked_steps = true};
    return transpose(
        emit(op, {projected, slice(kernel, 0, first_recurrent_row), in[h], in[c], mask}),
        {1, 0, 2});
  }
};

EdgeValues read_lstm_block_cell(NodeContext& node) {
  const std::vector<Wire> outputs = Lstm(node).step(node.wires(0, Lstm::operand_count));
  return {outputs.begin(), outputs.end()};
}

// Runs the cell in a loop, for what ops::Recurrent cannot do: TensorFlow's peepholes, a clipped
// cell state, and outputs other than h.
EdgeValues lstm_loop(const Lstm& lstm, const std::vector<Wire>& in, Wire length,
                     const Axes& wanted) {
  const Wire steps = length_of(in[Lstm::x], 0);
  std::vector<Wire> operands{in[Lstm::c], in[Lstm::h]};
  operands.resize(2 + wanted.size(), emit(ops::ListCreate{}, {steps}));
  const auto carried = std::ssize(operands);
  operands.insert(operands.end(), in.begin(), in.end());
  const auto step = [&](Wire time, const std::vector<Wire>& now) {
    std::vector<Wire> cell(now.begin() + carried, now.end());
    cell[Lstm::x] = take_nonnegative(cell[Lstm::x], time);
    cell[Lstm::c] = now[0];
    cell[Lstm::h] = now[1];
    const std::vector<Wire> outputs = lstm.step(cell);
    std::vector<Wire> next{outputs[Lstm::next_c], outputs[Lstm::next_h]};
    for (const std::int64_t port : wanted) {
      next.push_back(emit(ops::ListSet{}, {now[next.size()], time, outputs[port]}));
    }
    return next;
  };
  const std::vector<Wire> last = counted_loop(length, operands, static_cast<int>(carried), step);
  EdgeValues outputs(Lstm::output_count);
  const ops::ListJoin join{in[Lstm::x].dtype(), in[Lstm::h].shape().without_symbols()};
  for (std::size_t at = 0; at < wanted.size(); ++at)
    outputs[wanted[at]] = emit(join, {last[2 + at]});
  return outputs;
}

EdgeValues read_block_lstm(NodeContext& node) {
  const Lstm lstm(node);
  const std::vector<Wire> in = node.wires(1, 1 + Lstm::operand_count);
  Axes wanted;
  for (int port = 0; port < Lstm::output_count; ++port) {
    if (node.wants(port)) wanted.push_back(port);
  }
  if (lstm.has_peepholes || lstm.clip > 0 || wanted != Axes{Lstm::next_h})
    return lstm_loop(lstm, in, node[0], wanted);
  EdgeValues outputs(Lstm::output_count);
  outputs[Lstm::next_h] = lstm.sequence(in, node[0]);
  return outputs;
}

EdgeValues read_gru_block_cell(NodeContext& node) {
  const Wire x = node[0];
  const Wire h = node[1];
  const Wire gates = sigmoid(matmul(concat({x, h}, 1), node[2]) + node[4]);
  const Wire reset = part(gates, 0, 2);
  const Wire update = part(gates, 1, 2);
  const Wire candidate_state = tanh(matmul(concat({x, h * reset}, 1), node[3]) + node[5]);
  return {reset, update, candidate_state, update * (h - candidate_state) + candidate_state};
}

}  // namespace

Family recurrent_ops() {
  return {
      {"BlockLSTM BlockLSTMV2", read_block_lstm},
      {"GRUBlockCell", read_gru_block_cell},
      {"LSTMBlockCell", read_lstm_block_cell},
  };
}

}  // namespace netlift::tensorflow
