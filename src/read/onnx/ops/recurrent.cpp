#include "ops/recurrent.h"

#include <cmath>
#include <variant>

#include "base/text/strings.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/recurrent_loop.h"

namespace netlift::onnx {
namespace {

using Cell = ops::Recurrent::Cell;
using Kind = Activation::Kind;

// The inputs of RNN, GRU and LSTM, in ONNX's order.
enum Input : std::uint8_t {
  steps,
  kernel,
  recurrent_kernel,
  biases,
  lengths,
  initial_h,
  initial_c,
  peepholes
};

// An Activation, which ops::Recurrent can apply itself, or else a function that adds the nodes for
// one.
using Nonlinearity = std::variant<Activation, CellFunctions::Function>;

CellFunctions::Function as_function(const Nonlinearity& nonlinearity) {
  const auto* activation = std::get_if<Activation>(&nonlinearity);
  if (activation == nullptr) return std::get<CellFunctions::Function>(nonlinearity);
  return [activation = *activation](Wire x) { return activate(activation, x); };
}

// The activations of all directions. `activation_alpha` and `activation_beta` have entries only for
// the activations that take such a parameter, so they are consumed in order.
std::vector<Nonlinearity> read_activations(NodeContext& node) {
  const auto queue = [&](std::string_view name) {
    return [values = node.numbers(name), next = std::size_t{0}](float otherwise) mutable {
      return next < values.size() ? values[next++] : otherwise;
    };
  };
  auto alpha = queue("activation_alpha");
  auto beta = queue("activation_beta");
  const auto named = [&](const std::string& name) -> Nonlinearity {
    if (name == "sigmoid") return Activation{Kind::sigmoid};
    if (name == "tanh") return Activation{Kind::tanh};
    if (name == "relu") return Activation::relu();
    if (name == "softsign") return Activation{Kind::softsign};
    if (name == "softplus") return Activation{Kind::softplus};
    if (name == "hardsigmoid") return Activation{Kind::hard_sigmoid, alpha(0.2F), beta(0.5F)};
    if (name == "leakyrelu") return Activation{Kind::leaky_relu, alpha(0.01F)};
    if (name == "elu") return Activation{Kind::elu, alpha(1), 1};
    if (name == "thresholdedrelu") {
      return [least = alpha(1)](Wire x) { return only_where(x > least, x); };
    }
    if (name == "scaledtanh") {
      const double outer = alpha(NAN);
      const double inner = beta(NAN);
      require(!std::isnan(outer + inner), "the activation ScaledTanh needs an alpha and a beta");
      return [=](Wire x) { return outer * activate({Kind::tanh}, inner * x); };
    }
    if (name == "affine") {
      const double slope = alpha(1);
      const double offset = beta(0);
      if (slope == 1 && offset == 0) return Activation{};
      return [=](Wire x) { return slope * x + offset; };
    }
    fail("the activation \"", name, "\" is not supported");
  };
  std::vector<Nonlinearity> activations;
  for (const std::string& name :
       node.get("activations", &AttributeView::strings, std::vector<std::string>())) {
    activations.push_back(named(lower_case(name)));
  }
  return activations;
}

// Translates one direction of a recurrent layer.
class Direction {
 public:
  Direction(NodeContext& node, Cell cell, int index, bool backwards)
      : node_(node),
        index_(index),
        op_{.cell = cell, .backwards = backwards, .zeroes_masked_steps = true},
        units_(known_size(node[recurrent_kernel].shape()[2])),
        couples_gates_(cell == Cell::lstm && node.flag("input_forget")) {
    require(node.integer("hidden_size", units_) == units_,
            "hidden_size disagrees with the weights, which have ", units_, " units");
    op_.resets_after = cell == Cell::gru && node.flag("linear_before_reset");
    if (node.has("clip")) op_.limit = node.number("clip");
    choose_activations();
  }

  // x is [batch, time, features].
  std::vector<Wire> run(Wire x, Wire mask, int state_axis) const {
    Wire projected = matmul(x, matrix(kernel));
    Wire reset_bias;
    if (const Wire both_biases = input_for_direction(biases, 0)) {
      const std::int64_t width = units_ * op_.gate_count();
      Wire second = slice(both_biases, 0, width);
      if (op_.resets_after) {
        reset_bias = slice(second, 0, 2 * units_);
        second = pad(slice(second, 0, 0, 2 * units_), {0}, {units_});
      }
      projected = projected + reorder_gates(slice(both_biases, 0, 0, width) + second);
    }
    const bool is_lstm = op_.cell == Cell::lstm;
    const std::vector<Wire> inputs{projected,
                                   matrix(recurrent_kernel),
                                   input_for_direction(initial_h, state_axis),
                                   is_lstm ? input_for_direction(initial_c, state_axis) : Wire(),
                                   mask,
                                   reset_bias,
                                   is_lstm ? peephole_table() : Wire()};
    // The operator is added even where a loop replaces it, because it checks the inputs' shapes.
    std::vector<Wire> results = emit_all(op_, inputs);
    if (functions_) results = recurrent_as_loop(op_, *functions_, inputs);
    return results;
  }

 private:
  void choose_activations() {
    const std::vector<Nonlinearity> all = read_activations(node_);
    if (all.empty()) return;
    const int count = op_.cell == Cell::lstm ? 3 : op_.cell == Cell::gru ? 2 : 1;
    require(std::ssize(all) >= (index_ + 1) * count, "each direction needs ", count,
            " activations");
    const std::span<const Nonlinearity> own = std::span(all).subspan(index_ * count, count);
    const Nonlinearity& inner = own[count == 1 ? 0 : 1];
    const auto* gate = std::get_if<Activation>(&own.front());
    const auto* activation = std::get_if<Activation>(&inner);
    const auto* last = std::get_if<Activation>(&own.back());
    if (gate == nullptr || activation == nullptr || last == nullptr ||
        (couples_gates_ && gate->kind != Kind::sigmoid)) {
      functions_ = {as_function(own.front()), as_function(inner), as_function(own.back()),
                    couples_gates_};
      return;
    }
    op_.activation = *activation;
    if (count > 1) op_.gate = *gate;
    if (*last != *activation) op_.output_activation = *last;
  }

  Wire input_for_direction(Input input, int axis) const {
    return node_.optional(input) ? pick(node_[input], axis, index_) : Wire();
  }

  Wire gate(Wire x, int index) const { return slice(x, 0, index * units_, (index + 1) * units_); }

  // ONNX orders an LSTM's gates input, output, forget, cell, and ops::Recurrent orders them input,
  // forget, cell, output. With `input_forget` the forget gate is 1 - sigmoid(i), which equals
  // sigmoid(-i).
  Wire forget_gate(Wire x) const { return couples_gates_ ? -gate(x, 0) : gate(x, 2); }
  Wire reorder_gates(Wire x) const {
    require(may_equal(x.shape()[0], units_ * op_.gate_count()), units_,
            " units do not suit weights of shape ", x.shape());
    return op_.cell == Cell::lstm ? concat({gate(x, 0), forget_gate(x), gate(x, 3), gate(x, 1)}, 0)
                                  : x;
  }

  Wire matrix(Input input) const {
    return transpose(reorder_gates(pick(node_[input], 0, index_)), {1, 0});
  }

  Wire peephole_table() const {
    const Wire x = input_for_direction(peepholes, 0);
    return x ? stack({gate(x, 0), forget_gate(x), gate(x, 1)}, 0) : x;
  }

  NodeContext& node_;
  int index_;
  ops::Recurrent op_;
  std::int64_t units_;
  bool couples_gates_;
  // Set if ops::Recurrent cannot apply the activations, so that a loop is needed.
  std::optional<CellFunctions> functions_;
};

template <Cell cell>
Operands read_recurrent(NodeContext& node) {
  const DType dtype = node[steps].dtype();
  node.declare_outputs(
      {{dtype, Shape::unknown(4)}, {dtype, Shape::unknown(3)}, {dtype, Shape::unknown(3)}});
  const auto backwards = node.choice<std::vector<bool>>(
      "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  require(may_equal(node[kernel].shape()[0], std::ssize(backwards)), "weights of shape ",
          node[kernel].shape(), " do not suit the direction");
  const bool is_batch_first = node.flag("layout");
  const int state_axis = is_batch_first ? 1 : 0;
  const Wire x = transpose(node[steps], is_batch_first ? Axes{0, 1, 2} : Axes{1, 0, 2});
  Wire mask;
  if (node.optional(lengths)) {
    mask = arange(size_of(x, 1)) < unsqueeze(int64(node[lengths]), {1});
  }

  std::vector<std::vector<Wire>> parts(cell == Cell::lstm ? 3 : 2);
  for (int index = 0; index < std::ssize(backwards); ++index) {
    const std::vector<Wire> results =
        Direction(node, cell, index, backwards[index]).run(x, mask, state_axis);
    for (std::size_t output = 0; output < parts.size(); ++output) {
      // For a sequence of length 0, ONNX Runtime's final state is zeros rather than the initial
      // state.
      const Wire result = results[output];
      parts[output].push_back(output > 0 && mask ? only_where(slice(mask, 1, 0, 1), result)
                                                 : result);
    }
  }
  const Wire sequence = stack(parts[0], 2);
  Operands outputs{is_batch_first ? sequence : transpose(sequence, {1, 2, 0, 3})};
  for (const std::vector<Wire>& states : std::span(parts).subspan(1))
    outputs.emplace_back(stack(states, state_axis));
  return outputs;
}

}  // namespace

Family recurrent_ops() {
  return {
      {"GRU", read_recurrent<Cell::gru>, in_float32},
      {"LSTM", read_recurrent<Cell::lstm>, in_float32},
      {"RNN", read_recurrent<Cell::simple>, in_float32},
  };
}

}  // namespace netlift::onnx
