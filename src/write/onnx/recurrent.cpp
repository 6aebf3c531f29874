#include "write/common/decompositions/recurrent.h"

#include <algorithm>

#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

using ops::Recurrent;

// The activation's name in ONNX's recurrent operators, or nothing if they lack it.
std::string activation_name(const Activation& activation) {
  using enum Activation::Kind;
  if (activation == Activation::relu()) return "Relu";
  switch (activation.kind) {
    case sigmoid: return "Sigmoid";
    case tanh: return "Tanh";
    case hard_sigmoid: return "HardSigmoid";
    case leaky_relu: return "LeakyRelu";
    case softsign: return "Softsign";
    case identity: return "Affine";
    case elu: return activation.beta == 1 ? "Elu" : "";
    default: return "";
  }
}

std::vector<Activation> activations_of(const Recurrent& op) {
  if (op.cell == Recurrent::Cell::simple) return {op.activation};
  if (op.cell == Recurrent::Cell::gru) return {op.gate, op.activation};
  return {op.gate, op.activation, op.output_activation.value_or(op.activation)};
}

bool is_native(const Recurrent& op, const Wires& inputs) {
  const Wire weights = inputs[Recurrent::weights];
  if (!weights.shape().is_fixed() || weights.rank() != 2 || weights.dtype() > DType::float16)
    return false;
  return std::ranges::all_of(activations_of(op), [&](const Activation& activation) {
    const std::string name = activation_name(activation);
    // ONNX Runtime's RNN reads an activation's alpha and beta differently from its GRU and LSTM, so
    // it gets only activations that have neither.
    const bool is_plain = name == "Tanh" || name == "Sigmoid" || name == "Relu";
    return op.cell == Recurrent::Cell::simple ? is_plain : !name.empty();
  });
}

Attributes recurrent_attributes(const std::vector<RecurrentLayer>& directions) {
  const Recurrent& op = directions[0].op;
  Attributes attributes{{"hidden_size", directions[0].units}};
  if (op.backwards) attributes["direction"] = "reverse";
  if (directions.size() == 2) attributes["direction"] = "bidirectional";
  if (op.cell == Recurrent::Cell::gru && op.resets_after) attributes["linear_before_reset"] = 1;
  if (op.limit) attributes["clip"] = *op.limit;
  if (activations_of(op) == activations_of({op.cell})) return attributes;
  std::vector<std::string> names;
  std::vector<double> alphas;
  std::vector<double> betas;
  for (const RecurrentLayer& layer : directions) {
    for (const Activation& activation : activations_of(layer.op)) {
      const std::string& name = names.emplace_back(activation_name(activation));
      if (name == "HardSigmoid" || name == "LeakyRelu" || name == "Elu")
        alphas.push_back(activation.alpha);
      if (name == "Affine") alphas.push_back(1);
      if (name == "HardSigmoid" || name == "Affine") betas.push_back(activation.beta);
    }
  }
  attributes["activations"] = names;
  if (!alphas.empty()) attributes["activation_alpha"] = alphas;
  if (!betas.empty()) attributes["activation_beta"] = betas;
  return attributes;
}

// Gives [time, directions, batch, units], and then each last state as [directions, batch, units].
Wires write_directions(NodeWriter& node, const std::vector<RecurrentLayer>& directions, Wire steps,
                       Wire lengths) {
  const RecurrentLayer& first = directions[0];
  const bool is_lstm = first.op.cell == Recurrent::Cell::lstm;
  // ONNX orders an LSTM's gates as input, output, forget, cell.
  const Axes order = is_lstm ? Axes{0, 3, 1, 2} : axis_range(0, first.op.gate_count());
  const auto stacked = [&](Wire RecurrentLayer::*weights) {
    Wires parts;
    parts.reserve(directions.size());
    for (const RecurrentLayer& layer : directions)
      parts.push_back(layer.by_gate(layer.*weights, order));
    return stack(parts, 0);
  };
  const auto given = [](Wire state) { return state ? unsqueeze(state, {0}) : state; };
  const Wire peepholes =
      first.peepholes
          ? reshape(take_nonnegative(first.peepholes, steps.integers({0, 2, 1})), {1, -1})
          : Wire();
  const Wires inputs{
      steps,
      node.weight(stacked(&RecurrentLayer::kernel)),
      node.weight(stacked(&RecurrentLayer::weights)),
      concat({stacked(&RecurrentLayer::bias), stacked(&RecurrentLayer::state_bias)}, 1),
      lengths,
      given(first.initial_h),
      given(first.initial_c),
      peepholes};
  const Fact state{steps.dtype(), {std::ssize(directions), steps.shape()[1], first.units}};
  std::vector<Fact> outputs(is_lstm ? 3 : 2, state);
  outputs[0].shape = join({steps.shape()[0]}, state.shape);
  constexpr std::array names{"RNN", "GRU", "LSTM"};
  return write_op(node, names.at(static_cast<int>(first.op.cell)), inputs,
                  recurrent_attributes(directions), outputs);
}

Wires write_recurrent(NodeWriter& node, const Recurrent& op) {
  if (!is_native(op, node.inputs())) return {};
  const RecurrentLayer layer(op, node.inputs());
  return with_lengths(layer, [&](Wire steps, Wire lengths) {
    Wires outputs = write_directions(node, {layer}, steps, lengths);
    for (Wire& output : outputs) output = squeeze(output, {-3});
    return outputs;
  });
}

}  // namespace

Wire bidirectional(NodeWriter& node, std::int64_t axis) {
  if (node.inputs().size() != 2 || !first_of_last_axes({axis}, node[0].shape())) return {};
  std::vector<RecurrentLayer> directions;
  const bool is_sequence = node[0].rank() == 3;
  for (const Wire half : node.inputs()) {
    const auto recurrent = match<Recurrent>(half);
    if (!recurrent || !is_native(*recurrent.op, recurrent.inputs) ||
        recurrent->backwards == directions.empty())
      return {};
    const std::vector<Value>& outputs = half.graph().producer(half.value())->outputs;
    int uses = 0;
    for (const Value output : outputs) uses += node.uses({half.graph(), output});
    const RecurrentLayer& layer = directions.emplace_back(*recurrent.op, recurrent.inputs);
    if (uses != 1 || half.value() != outputs[is_sequence ? 0 : 1] || layer.mask ||
        layer.initial_h || layer.initial_c || layer.peepholes) {
      return {};
    }
  }
  if (!passes::same(directions[0].x, directions[1].x) ||
      directions[0].op.cell != directions[1].op.cell ||
      recurrent_attributes({directions[0], directions[0]}) !=
          recurrent_attributes({directions[1], directions[1]})) {
    return {};
  }
  const Wires outputs =
      write_directions(node, directions, transpose(directions[0].x, {1, 0, 2}), {});
  return is_sequence ? merge_axes(transpose(outputs[0], {2, 0, 1, 3}), 2, 4)
                     : merge_axes(transpose(outputs[1], {1, 0, 2}), 1, 3);
}

void add_recurrent_ops(TranslationTable& table) { table.add<Recurrent>(write_recurrent); }

}  // namespace netlift::write::onnx
