#include "runtime/function_names.h"

namespace netlift::runtime {

std::string_view name_of(const Activation& activation) {
  using Kind = Activation::Kind;
  switch (activation.kind) {
    case Kind::identity: break;
    case Kind::clip: return activation == Activation::relu() ? "relu" : "clip";
    case Kind::positive_part: return "relu";
    case Kind::leaky_relu: return "leaky_relu";
    case Kind::elu: return "elu";
    case Kind::sigmoid: return "sigmoid";
    case Kind::tanh: return "tanh";
    case Kind::hard_sigmoid: return "hard_sigmoid";
    case Kind::hard_swish: return "hard_swish";
    case Kind::swish: return "swish";
    case Kind::gelu: return "gelu";
    case Kind::gelu_tanh: return "gelu_tanh";
    case Kind::softplus: return "softplus";
    case Kind::softsign: return "softsign";
    case Kind::mish: return "mish";
  }
  return "identity";
}

std::string_view name_of(UnaryFunction function) {
  switch (function) {
    case UnaryFunction::abs: return "abs";
    case UnaryFunction::negate: return "negate";
    case UnaryFunction::floor: return "floor";
    case UnaryFunction::ceil: return "ceil";
    case UnaryFunction::square: return "square";
    case UnaryFunction::reciprocal: return "reciprocal";
    case UnaryFunction::sqrt: return "sqrt";
    case UnaryFunction::rsqrt: return "rsqrt";
    case UnaryFunction::exp: return "exp";
    case UnaryFunction::expm1: return "expm1";
    case UnaryFunction::log: return "log";
    case UnaryFunction::erf: return "erf";
    case UnaryFunction::sin: return "sin";
    case UnaryFunction::cos: return "cos";
    default: return "function";
  }
}

std::string_view name_of(BinaryFunction function) {
  switch (function) {
    case BinaryFunction::add: return "add";
    case BinaryFunction::subtract: return "subtract";
    case BinaryFunction::multiply: return "multiply";
    case BinaryFunction::divide: return "divide";
    case BinaryFunction::minimum: return "minimum";
    case BinaryFunction::maximum: return "maximum";
    case BinaryFunction::prelu: return "prelu";
    default: return "function";
  }
}

}  // namespace netlift::runtime
