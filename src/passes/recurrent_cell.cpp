#include "passes/recurrent_cell.h"

#include "ops/activate.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "passes/match.h"

namespace netlift::passes {
namespace {

using enum BinaryFunction;
using Cell = ops::Recurrent::Cell;

// x * kernel + state * weights + bias, where x is the input of one time step. Any term may be
// absent. The constants are in the outer graph, and `state` is in the loop's body.
struct Linear {
  Wire kernel;
  Wire weights;
  Wire bias;
  Wire state;

  explicit operator bool() const { return kernel || weights; }

  template <class Change>
  Linear changed(Change change) const {
    const auto each = [&](Wire part) { return part ? change(part) : part; };
    return {each(kernel), each(weights), each(bias), state};
  }
};

Wire sum_of(Wire a, Wire b) { return a && b ? a + b : a ? a : b; }

Linear operator+(const Linear& a, const Linear& b) {
  if (!a || !b || (a.state && b.state && !same(a.state, b.state))) return {};
  return {sum_of(a.kernel, b.kernel), sum_of(a.weights, b.weights), sum_of(a.bias, b.bias),
          a.state ? a.state : b.state};
}

struct Gate {
  Activation activation;
  Linear linear;

  explicit operator bool() const { return bool(linear); }
};

class CellReader {
 public:
  CellReader(Wire x, Wire h, Graph& outer) : x_(x), h_(h), outer_(outer) {}

  std::optional<RecurrentCell> simple(Wire next_h) const {
    const Gate only = gate(next_h);
    if (!only) return std::nullopt;
    return cell({Cell::simple, only.activation}, {only.linear});
  }

  // c' = f c + i g;  h' = o activation(c')
  std::optional<RecurrentCell> lstm(Wire next_h, const Carried& c) const {
    return operands_of(next_h, multiply)
        .either_way([&](Wire output, Wire squashed) -> std::optional<RecurrentCell> {
          const Gate o = gate(output);
          const auto activation = match<ops::Activate>(squashed);
          if (!o || !activation || !same(activation.inputs[0], c.next)) return std::nullopt;
          return operands_of(c.next, add).either_way([&](Wire kept, Wire written) {
            const Gate f = gate(factor_beside(kept, c.current));
            return operands_of(written, multiply)
                .either_way([&](Wire input, Wire candidate) -> std::optional<RecurrentCell> {
                  const Gate i = gate(input);
                  const Gate g = gate(candidate);
                  if (!f || !i || !g || f.activation != o.activation ||
                      i.activation != o.activation || g.activation != activation->activation) {
                    return std::nullopt;
                  }
                  return cell({Cell::lstm, g.activation, o.activation},
                              {i.linear, f.linear, g.linear, o.linear});
                });
          });
        });
  }

  // h' = z h + (1 - z) n
  std::optional<RecurrentCell> gru(Wire next_h) const {
    return operands_of(next_h, add).either_way([&](Wire kept, Wire written) {
      const Wire update = factor_beside(kept, h_);
      return operands_of(written, multiply)
          .either_way([&](Wire rest, Wire candidate) -> std::optional<RecurrentCell> {
            const auto [one, subtracted] = operands_of(rest, subtract);
            const auto n = match<ops::Activate>(candidate);
            const Gate z = gate(update);
            if (!z || !n || !same(subtracted, update) || scalar_beside(one, update) != 1)
              return std::nullopt;
            return gru_around(n.inputs[0], z, n->activation);
          });
    });
  }

 private:
  static Wire factor_beside(Wire product, Wire known) {
    return operands_of(product, multiply).either_way([&](Wire a, Wire b) {
      return same(a, known) ? b : Wire();
    });
  }

  // `sum` is the argument of the candidate's activation. The reset gate may be applied before or
  // after the product with the recurrent weights.
  std::optional<RecurrentCell> gru_around(Wire sum, const Gate& z,
                                          const Activation& activation) const {
    if (const Linear n = linear(sum)) {
      const Gate r = gate(factor_beside(n.state, h_));
      if (!r || r.activation != z.activation) return std::nullopt;
      return cell({Cell::gru, activation, z.activation}, {z.linear, r.linear, n});
    }
    return operands_of(sum, add).either_way([&](Wire input_part, Wire recalled) {
      return operands_of(recalled, multiply)
          .either_way([&](Wire reset, Wire state_part) -> std::optional<RecurrentCell> {
            const Gate r = gate(reset);
            const Linear input = linear(input_part);
            const Linear state = linear(state_part);
            if (!r || r.activation != z.activation || !input || input.state || state.kernel ||
                !same(state.state, h_))
              return std::nullopt;
            std::optional<RecurrentCell> result =
                cell({.cell = Cell::gru,
                      .activation = activation,
                      .gate = z.activation,
                      .resets_after = true},
                     {z.linear, r.linear, {input.kernel, state.weights, input.bias}});
            if (result) result->reset_bias = state.bias;
            return result;
          });
    });
  }

  Wire hoisted(Wire constant) const {
    return {outer_, outer_.add_constant(constant.fact().constant)};
  }

  Linear product(Wire left, Wire matrix) const {
    if (same(left, x_)) return {matrix};
    const auto joined = match<ops::Concat>(left);
    if (!joined) return {{}, matrix, {}, left};
    if (joined.inputs.size() != 2 || joined->axis % 2 == 0) return {};
    const Shape& first = joined.inputs[0].shape();
    if (!first.is_ranked() || !first[-1].is_number()) return {};
    return product(joined.inputs[0], slice(matrix, 0, 0, first[-1].number())) +
           product(joined.inputs[1], slice(matrix, 0, first[-1].number()));
  }

  // Broadcasts a constant to a vector with one value for each of y's columns.
  Wire per_column(Wire constant, Wire y) const {
    if (!is_constant(constant) || (constant.rank() > 1 && constant.shape()[0] != 1)) return {};
    return expand(reshape(hoisted(constant), {-1}), {y.shape()[1].number()});
  }

  Linear columns(const Match<ops::Slice>& node, int depth) const {
    const std::optional<Axes> begins = node.inputs[1].fact().integers();
    const std::optional<Axes> ends = node.inputs[2].fact().integers();
    if (node->axes.size() != 1 || node->axes[0] % 2 == 0 || !begins || !ends) return {};
    const std::int64_t step = node->steps.empty() ? 1 : node->steps[0];
    return linear(node.inputs[0], depth).changed([&](Wire part) {
      return slice(part, -1, begins->front(), ends->front(), step);
    });
  }

  Linear linear(Wire y, int depth = 8) const {
    if (!y || depth == 0 || !y.shape().is_ranked() || y.rank() != 2 || !y.shape()[1].is_number())
      return {};
    if (const auto node = match<ops::MatMul>(y)) {
      return is_constant(node.inputs[1]) ? product(node.inputs[0], hoisted(node.inputs[1]))
                                         : Linear{};
    }
    if (const auto node = match<ops::Slice>(y)) return columns(node, depth - 1);
    const Operands sum = operands_of(y, add);
    const auto [left, right] = sum ? sum : operands_of(y, multiply);
    const auto is_as_wide = [&](Wire part) {
      return part && part.shape().is_ranked() && part.rank() == 2 &&
             part.shape()[1] == y.shape()[1];
    };
    if (!is_as_wide(left)) return {};
    Linear result = linear(left, depth - 1);
    const Wire constant = per_column(right, y);
    if (!constant) return sum && is_as_wide(right) ? result + linear(right, depth - 1) : Linear{};
    if (!sum) return result.changed([&](Wire part) { return part * constant; });
    result.bias = sum_of(result.bias, constant);
    return result;
  }

  Gate gate(Wire y) const {
    const auto node = match<ops::Activate>(y);
    const Linear sum = node ? linear(node.inputs[0]) : Linear{};
    return same(sum.state, h_) ? Gate{node->activation, sum} : Gate{};
  }

  static std::optional<RecurrentCell> cell(const ops::Recurrent& op,
                                           const std::vector<Linear>& gates) {
    std::vector<Wire> kernels;
    std::vector<Wire> weights;
    std::vector<Wire> biases;
    for (const Linear& gate : gates) {
      if (!gate.kernel || !gate.weights || gate.weights.shape()[0] != gate.weights.shape()[1] ||
          gate.kernel.shape()[1] != gate.weights.shape()[1]) {
        return std::nullopt;
      }
      kernels.push_back(gate.kernel);
      weights.push_back(gate.weights);
      biases.push_back(gate.bias ? gate.bias
                                 : expand(gate.kernel.scalar(0), {size_of(gate.kernel, 1)}));
    }
    return RecurrentCell{op, concat(kernels, 1), concat(weights, 1), concat(biases, 0)};
  }

  Wire x_;
  Wire h_;
  Graph& outer_;
};

}  // namespace

std::optional<RecurrentCell> recognize_cell(Wire x, std::span<const Carried> states, Graph& outer) {
  if (states.empty() || states.size() > 2) return std::nullopt;
  const CellReader reader(x, states[0].current, outer);
  if (states.size() == 2) return reader.lstm(states[0].next, states[1]);
  const std::optional<RecurrentCell> gru = reader.gru(states[0].next);
  return gru ? gru : reader.simple(states[0].next);
}

}  // namespace netlift::passes
