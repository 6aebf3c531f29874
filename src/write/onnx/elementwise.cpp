#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/unary.h"
#include "read/onnx/element_types.h"
#include "write/common/decompositions/decompositions.h"
#include "write/onnx/dialect.h"

namespace netlift::onnx_writer {
namespace {

// Empty if the function is to be spelled.
std::string unary_name(UnaryFunction function, DType dtype) {
  using enum UnaryFunction;
  static const std::map<UnaryFunction, std::string> names{
      {abs, "Abs"},     {negate, "Neg"},  {sign, "Sign"}, {floor, "Floor"},
      {ceil, "Ceil"},   {round, "Round"}, {sqrt, "Sqrt"}, {reciprocal, "Reciprocal"},
      {exp, "Exp"},     {log, "Log"},     {erf, "Erf"},   {sin, "Sin"},
      {cos, "Cos"},     {tan, "Tan"},     {asin, "Asin"}, {acos, "Acos"},
      {atan, "Atan"},   {sinh, "Sinh"},   {cosh, "Cosh"}, {asinh, "Asinh"},
      {acosh, "Acosh"}, {atanh, "Atanh"}};
  if (dtype == DType::boolean) return function == invert ? "Not" : "";
  if (!is_float(dtype) && (function > sign || (function == negate && is_unsigned(dtype))))
    return "";
  return names.contains(function) && has_kernel(names.at(function), dtype) ? names.at(function)
                                                                           : "";
}

Wire write_unary(Call& call, const ops::Unary& op) {
  // ONNX Runtime's sigmoid has no digits below 1e-7, which its logarithm would show.
  const Wire logits = passes::argument_of(call[0], Activation{Activation::Kind::sigmoid});
  if (logits && op.function == UnaryFunction::log)
    return -activate({Activation::Kind::softplus}, -logits);
  const std::string name = unary_name(op.function, call[0].dtype());
  return name.empty() ? Wire() : write(call, name, call.inputs());
}

// ONNX Runtime merges a scalar into the matrix product or the normalisation beside it, and rounds
// it to float32 there. It leaves alone a constant that has two axes.
Wires operands_of(const Call& call) {
  Wires operands = call.inputs();
  const Shape& shape = call.result().shape();
  if (call[0].dtype() != DType::float64 || !shape.is_ranked() || shape.rank() < 2) return operands;
  for (Wire& operand : operands) {
    if (operand.fact().scalar() && operand.rank() < 2) operand = reshape(operand, {1, 1});
  }
  return operands;
}

Wire write_binary(Call& call, const ops::Binary& op) {
  using enum BinaryFunction;
  if (const Wire fused = fused_with_previous(call, op.function)) return fused;
  const DType dtype = call[0].dtype();
  const auto plain = [&](const char* name) { return write(call, name, operands_of(call)); };
  const auto logical = [&](const std::string& name) {
    require(dtype == DType::boolean || opset(call) >= 18, "its bitwise operators need --opset 18");
    return write(call, dtype == DType::boolean ? name : "Bitwise" + name, call.inputs());
  };
  const bool has_integers = is_float(dtype) || opset(call) >= 12;
  switch (op.function) {
    case add: return plain("Add");
    case subtract: return plain("Sub");
    case multiply: return plain("Mul");
    case divide:
      // ONNX Runtime would turn 1 / a * b into b / a, which for integers is another number.
      if (is_integer(dtype) && !is_unsigned(dtype) && call[0].fact().scalar() == 1)
        return -(-call[0] / call[1]);
      return plain("Div");
    case floor_modulo: return is_float(dtype) ? Wire() : plain("Mod");
    case remainder:
      return is_float(dtype) ? write(call, "Mod", call.inputs(), {{"fmod", 1}}) : Wire();
    case power: return is_float(dtype) ? plain("Pow") : Wire();
    case minimum: return has_integers ? plain("Min") : Wire();
    case maximum: return has_integers ? plain("Max") : Wire();
    case prelu: {
      const bool keeps_shape = call[0].shape() == call.result().shape();
      return keeps_shape && dtype <= DType::float16 ? plain("PRelu") : Wire();
    }
    case bit_and: return logical("And");
    case bit_or: return logical("Or");
    case bit_xor: return logical("Xor");
    default: return {};
  }
}

Wire write_compare(Call& call, const ops::Compare& op) {
  using enum ops::Compare::Relation;
  if (op.relation == equal) return write(call, "Equal", call.inputs());
  if (op.relation == less) return write(call, "Less", call.inputs());
  if (op.relation == greater) return write(call, "Greater", call.inputs());
  if (op.relation == not_equal || opset(call) < 12) return {};
  return write(call, op.relation == less_equal ? "LessOrEqual" : "GreaterOrEqual", call.inputs());
}

Wire write_activation(Call& call, const ops::Activate& op) {
  using enum Activation::Kind;
  const auto [kind, alpha, beta] = op.activation;
  const Wire x = call[0];
  // ONNX Runtime fails to load a Relu of float64 that a Clip follows.
  if (op.activation == Activation::relu() && x.dtype() != DType::float64)
    return write(call, "Relu", {x});
  if (kind == positive_part && writing::comes_after_convolution(x))
    return activate(Activation::relu(), x);
  if (kind == sigmoid) return write(call, "Sigmoid", {x});
  if (kind == tanh) return write(call, "Tanh", {x});
  if (x.dtype() == DType::float64 && (kind != clip || opset(call) < 12)) return {};
  const bool is_usual_swish = std::abs(alpha * 6 - 1) < 1e-6 && beta == 0.5;
  switch (kind) {
    // A bound that is left out stands for the largest finite number, so an infinite one is given.
    case clip: return write(call, "Clip", {x, x.scalar(std::min(alpha, beta)), x.scalar(beta)});
    case leaky_relu: return write(call, "LeakyRelu", {x}, {{"alpha", alpha}});
    case elu:
      return beta == 1 ? write(call, "Elu", {x}, {{"alpha", alpha}})
                       : write(call, "Selu", {x}, {{"alpha", alpha}, {"gamma", beta}});
    case hard_sigmoid: return write(call, "HardSigmoid", {x}, {{"alpha", alpha}, {"beta", beta}});
    case hard_swish:
      return is_usual_swish && opset(call) >= 14 ? write(call, "HardSwish", {x}) : Wire();
    case gelu:
    case gelu_tanh:
      if (opset(call) < 20) return {};
      return write(call, "Gelu", {x}, {{"approximate", kind == gelu ? "none" : "tanh"}});
    case softplus: return write(call, "Softplus", {x});
    case softsign: return write(call, "Softsign", {x});
    case mish: return opset(call) >= 18 ? write(call, "Mish", {x}) : Wire();
    default: return {};
  }
}

Wire write_cast(Call& call, const ops::Cast& op) {
  require(opset(call) >= 13 || (op.to != DType::bfloat16 && call[0].dtype() != DType::bfloat16),
          "bfloat16 needs --opset 13");
  return write(call, "Cast", {writing::saturated_for(op.to, call[0])},
               {{"to", onnx::element_type_of(op.to)}});
}

}  // namespace

void add_elementwise_ops(Table& table) {
  table.add<ops::Unary>(write_unary);
  table.add<ops::Binary>(write_binary);
  table.add<ops::Compare>(write_compare);
  table.add<ops::Activate>(write_activation);
  table.add<ops::Cast>(write_cast);
  table.add<ops::Select>(
      [](Call& call, const ops::Select&) { return write(call, "Where", call.inputs()); });
}

}  // namespace netlift::onnx_writer
