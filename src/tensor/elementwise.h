#pragma once

#include <cstdint>
#include <limits>

// Names for the elementwise functions. They are declared below both of their users: the operators,
// whose reference code defines each function, and the kernels, which vectorise the common ones.

namespace netlift {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// clang-format off
enum class UnaryFunction : std::uint8_t {
  // On every kind of number. `round` takes ties to even.
  abs, negate, sign, square, floor, ceil, round, trunc,
  // On floats.
  reciprocal, sqrt, rsqrt, exp, expm1, log, log1p, erf, erfc,
  sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh,
  // Logical on bool, bitwise on integers.
  invert,
};

enum class BinaryFunction : std::uint8_t {
  add, subtract, multiply,
  divide,        // Integers round towards zero.
  floor_divide,  // Python's //
  floor_modulo,  // Python's %: the sign of the divisor.
  remainder,     // C's fmod and %: the sign of the dividend.
  power,
  minimum, maximum,  // NaN wins.
  atan2,
  prelu,  // a if a >= 0, else a * b.
  // Logical on bool, bitwise on integers.
  bit_and, bit_or, bit_xor, shift_left, shift_right,
};
// clang-format on

/// An activation function with its parameters. It can be fused into a matrix product, or serve as
/// a recurrent cell's gate.
struct Activation {
  enum class Kind : std::uint8_t {
    identity,
    clip,           // min(max(x, alpha), beta)
    positive_part,  // x if x > 0, else 0: a ReLU that gives 0 for NaN, as Paddle's does.
    leaky_relu,     // x if x >= 0, else alpha * x
    elu,            // beta * (x if x > 0, else alpha * (exp(x) - 1))
    sigmoid,
    tanh,
    hard_sigmoid,  // clip(alpha * x + beta, 0, 1)
    hard_swish,    // x * clip(alpha * x + beta, 0, 1)
    swish,         // x * sigmoid(x)
    gelu,          // x * (1 + erf(x / sqrt(2))) / 2
    gelu_tanh,     // The tanh approximation of gelu.
    softplus,      // log(1 + exp(x))
    softsign,      // x / (1 + |x|)
    mish,          // x * tanh(softplus(x))
  };

  Kind kind = Kind::identity;
  double alpha = 0;
  double beta = 0;

  static constexpr Activation relu(double limit = infinity) { return {Kind::clip, 0, limit}; }
  static constexpr Activation selu() {
    return {Kind::elu, 1.6732632423543772848170429916717, 1.0507009873554804934193349852946};
  }

  bool operator==(const Activation&) const = default;
};

}  // namespace netlift
