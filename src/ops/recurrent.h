#pragma once

#include "graph/op.h"
#include "tensor/elementwise.h"

namespace netlift::ops {

/// The recurrence of an RNN, GRU or LSTM layer in one direction.
///
/// The inputs' product with the layer's kernel, bias included, does not depend on earlier steps, so
/// it is a MatMul or Conv before this operator.
/// With `projected` as that result and p = h * weights:
///
///   simple: h' = activation(projected + p)
///   lstm:   (i, f, g, o) = projected + p;  c' = gate(f) c + gate(i) activation(g);
///           h' = gate(o) activation(c')
///   gru:    (z, r, n) = projected;  z = gate(z + p_z);  r = gate(r + p_r);
///           n = activation(n + (r h) * weights_n), or with `resets_after`
///           n = activation(n + r (p_n + reset_bias));  h' = z h + (1 - z) n
///
/// With spatial axes, `*` is a convolution with same padding.
struct Recurrent {
  static constexpr std::string_view name = "Recurrent";
  enum class Cell : std::uint8_t { simple, gru, lstm };
  enum Input : std::uint8_t {
    projected,   // [batch, time, spatial..., gates * units]
    weights,     // [size..., units, gates * units]
    initial_h,   // [batch, spatial..., units]; zeros if absent
    initial_c,   // The same, for an LSTM.
    mask,        // bool [batch, time]; where false, the step leaves the state as it is.
    reset_bias,  // [units], for a GRU that resets after; zeros if absent
    peepholes,  // [3, units], for an LSTM: i and f gain rows 0 and 1 times c, and o row 2 times c'.
  };
  enum Output : std::uint8_t {
    sequence,  // [batch, time, spatial..., units], in the input's order even when `backwards`
    final_h,
    final_c,  // Only an LSTM has it.
  };

  Cell cell;
  Activation activation{Activation::Kind::tanh};
  Activation gate{Activation::Kind::sigmoid};
  bool backwards = false;
  bool resets_after = false;
  /// A masked step's output is zero. Otherwise it repeats that of the step taken before it, and
  /// is zero only if there was none.
  bool zeroes_masked_steps = false;
  /// What an LSTM applies to c', if that is not `activation`.
  std::optional<Activation> output_activation;
  /// Each gate's sum is first clipped to plus or minus this value.
  std::optional<double> limit;

  int gate_count() const { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
  Dim macs(Facts in, const Shape& output) const;
};

}  // namespace netlift::ops
