#include "compose/split.h"
#include "ops/conv.h"
#include "ops/recurrent.h"
#include "ops/viterbi.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

// Paddle 1's ops on LoD ("level of detail") tensors, whose rows are the steps of sequences laid end
// to end. netlift takes all the rows to be one sequence.
namespace netlift::paddle {
namespace {

using ops::Recurrent;

Activation activation_of(OpReader& op, std::string_view name, std::string_view fallback) {
  const std::string kind = op.string(name, fallback);
  if (kind == "sigmoid") return {Activation::Kind::sigmoid};
  if (kind == "tanh") return {Activation::Kind::tanh};
  if (kind == "relu") return Activation::relu();
  require(kind == "identity", "the activation \"", kind, "\" is not supported");
  return {};
}

// Paddle's gates are candidate, input, forget, output.
Wire in_lstm_order(Wire stacked) {
  const std::vector<Wire> gates = split_evenly(stacked, 1, 4);
  return concat({gates[1], gates[2], gates[0], gates[3]}, 1);
}

Wire lstm(OpReader& op) {
  Recurrent cell{Recurrent::Cell::lstm, activation_of(op, "candidate_activation", "tanh"),
                 activation_of(op, "gate_activation", "sigmoid"), op.flag("is_reverse")};
  const Activation output = activation_of(op, "cell_activation", "tanh");
  if (output != cell.activation) cell.output_activation = output;
  const Wire weights = op.input("Weight");
  const Wire bias = op.input("Bias");
  const Wire width = size_of(weights, 1);
  const Wire projected = in_lstm_order(op.input("Input") + slice(bias, 1, 0, width));
  const Wire peepholes =
      op.flag("use_peepholes", true) ? reshape(slice(bias, 1, width), {3, -1}) : Wire();
  return squeeze(emit(cell, {unsqueeze(projected, {0}),
                             in_lstm_order(weights),
                             op.optional_input("H0"),
                             op.optional_input("C0"),
                             {},
                             {},
                             peepholes}),
                 {0});
}

Wire gru(OpReader& op) {
  const Recurrent cell{Recurrent::Cell::gru, activation_of(op, "activation", "tanh"),
                       activation_of(op, "gate_activation", "sigmoid"), op.flag("is_reverse")};
  // Despite its declared shape, the weight holds the gates' matrix and then the candidate's.
  const Wire units = size_of(op.input("Weight"), 0);
  const Wire rows = reshape(op.input("Weight"), {-1, units});
  Wire weights = concat(
      {reshape(slice(rows, 0, 0, units * 2.0), {units, -1}), slice(rows, 0, units * 2.0)}, 1);
  Wire projected = op.input("Input");
  if (const Wire bias = op.optional_input("Bias")) projected = projected + bias;
  if (!op.flag("origin_mode")) {
    // The update gate then weighs the candidate, not the state, and 1 - sigmoid(x) = sigmoid(-x).
    require(cell.gate.kind == Activation::Kind::sigmoid, "only sigmoid gates are supported");
    const Wire signs =
        concat({expand(weights.scalar(-1), {units}), expand(weights.scalar(1), {units * 2.0})}, 0);
    weights = weights * signs;
    projected = projected * signs;
  }
  return squeeze(emit(cell, {unsqueeze(projected, {0}), weights, op.optional_input("H0")}), {0});
}

Wire sequence_pool(OpReader& op) {
  op.ignore("pad_value");
  const Wire x = op.input();
  const std::string type = op.string("pooltype", "AVERAGE");
  if (type == "FIRST") return unsqueeze(pick(x, 0, 0), {0});
  if (type == "LAST") return unsqueeze(pick(x, 0, -1), {0});
  if (type == "MAX") return reduce(Reduction::max, x, {0}, true);
  if (type == "AVERAGE") return mean(x, {0}, true);
  if (type == "SUM") return sum(x, {0}, true);
  require(type == "SQRT", "the pool type \"", type, "\" is not supported");
  return sum(x, {0}, true) / sqrt(cast(size_of(x, 0), x.dtype()));
}

Wire sequence_conv(OpReader& op) {
  require(!op.flag("paddingTrainable") && op.integer("contextStride", 1) == 1,
          "learned padding and strides are not supported");
  const Wire filter = op.input("Filter");
  const std::int64_t length = op.integer("contextLength");
  const std::int64_t start = op.integer("contextStart", 0);
  const std::int64_t before = checked_multiply(start, -1);
  const Wire x = pad(op.input(), {before, 0}, {checked_add(checked_add(length, start), -1), 0});
  const Wire kernel = reshape(filter, {length, -1, size_of(filter, 1)});
  return squeeze(emit(ops::Conv{}, {unsqueeze(x, {0}), kernel}), {0});
}

// The first two rows of the transitions score the first tag and the last.
Wire crf_decoding(OpReader& op) {
  const Wire scores = op.input("Emission");
  const Wire transitions = op.input("Transition");
  const Wire length = size_of(scores, 0);
  const Wire others = expand(scores.scalar(0), {length - 1.0, size_of(scores, 1)});
  const Wire with_ends = scores + concat({slice(transitions, 0, 0, 1), others}, 0) +
                         concat({others, slice(transitions, 0, 1, 2)}, 0);
  return transpose(
      emit_all(ops::Viterbi{}, {unsqueeze(with_ends, {0}), slice(transitions, 0, 2), length})[1],
      {1, 0});
}

Wire sequence_softmax(OpReader& op) {
  op.ignore("data_format");
  return softmax(op.input(), 0);
}

}  // namespace

OpFamily sequence_ops() {
  return {
      {"lstm", lstm, "", "Hidden"},
      {"gru", gru, "", "Hidden"},
      {"crf_decoding", crf_decoding, "", "ViterbiPath"},
      {"sequence_pool", sequence_pool},
      {"sequence_conv", sequence_conv, "X PaddingData Filter"},
      {"sequence_softmax", sequence_softmax},
      {"sequence_reverse", [](OpReader& op) { return reverse(op.input(), 0); }, "X", "Y"},
  };
}

}  // namespace netlift::paddle
