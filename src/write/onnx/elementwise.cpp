#include <algorithm>

#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/unary.h"

#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

// ONNX's operator for a function, or nothing if the function has to be decomposed.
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

Wire write_unary(NodeWriter& node, const ops::Unary& op) {
  // log(sigmoid(x)) is written as -softplus(-x). ONNX Runtime's sigmoid is only accurate to 1e-7,
  // and the logarithm of a smaller value would be far off.
  const Wire logits = passes::argument_of(node[0], Activation{Activation::Kind::sigmoid});
  if (logits && op.function == UnaryFunction::log)
    return -activate({Activation::Kind::softplus}, -logits);
  const std::string name = unary_name(op.function, node[0].dtype());
  return name.empty() ? Wire() : write_op(node, name, node.inputs());
}

// The node's operands, with a float64 scalar reshaped to [1, 1]. ONNX Runtime would fuse a scalar
// into a neighbouring matrix product or normalisation and round it to float32 there, but it leaves
// a constant of two axes alone.
Wires operands_of(const NodeWriter& node) {
  Wires operands = node.inputs();
  const Shape& shape = node.result().shape();
  if (node[0].dtype() != DType::float64 || !shape.is_ranked() || shape.rank() < 2) return operands;
  for (Wire& operand : operands) {
    if (operand.fact().scalar() && operand.rank() < 2) operand = reshape(operand, {1, 1});
  }
  return operands;
}

Wire write_binary(NodeWriter& node, const ops::Binary& op) {
  using enum BinaryFunction;
  if (const Wire fused = fused_with_previous(node, op.function)) return fused;
  const DType dtype = node[0].dtype();
  const auto plain = [&](const char* name) { return write_op(node, name, operands_of(node)); };
  const auto logical = [&](const std::string& name) {
    if (dtype != DType::boolean) require_opset(node, 18, "a bitwise operator");
    return write_op(node, dtype == DType::boolean ? name : "Bitwise" + name, node.inputs());
  };
  const bool has_integers = is_float(dtype) || opset(node) >= 12;
  switch (op.function) {
    case add: return plain("Add");
    case subtract: return plain("Sub");
    case multiply: return plain("Mul");
    case divide:
      // ONNX Runtime would rewrite 1 / a * b as b / a, which differs for integers.
      if (is_integer(dtype) && !is_unsigned(dtype) && node[0].fact().scalar() == 1)
        return -(-node[0] / node[1]);
      return plain("Div");
    case floor_modulo: return is_float(dtype) ? Wire() : plain("Mod");
    case remainder:
      return is_float(dtype) ? write_op(node, "Mod", node.inputs(), {{"fmod", 1}}) : Wire();
    case power: return is_float(dtype) ? plain("Pow") : Wire();
    case minimum: return has_integers ? plain("Min") : Wire();
    case maximum: return has_integers ? plain("Max") : Wire();
    case prelu: {
      const bool keeps_shape = node[0].shape() == node.result().shape();
      return keeps_shape && dtype <= DType::float16 ? plain("PRelu") : Wire();
    }
    case bit_and: return logical("And");
    case bit_or: return logical("Or");
    case bit_xor: return logical("Xor");
    default: return {};
  }
}

Wire write_compare(NodeWriter& node, const ops::Compare& op) {
  using enum ops::Compare::Relation;
  if (op.relation == equal) return write_op(node, "Equal", node.inputs());
  if (op.relation == less) return write_op(node, "Less", node.inputs());
  if (op.relation == greater) return write_op(node, "Greater", node.inputs());
  if (op.relation == not_equal || opset(node) < 12) return {};
  return write_op(node, op.relation == less_equal ? "LessOrEqual" : "GreaterOrEqual",
                  node.inputs());
}

Wire write_activation(NodeWriter& node, const ops::Activate& op) {
  using enum Activation::Kind;
  const auto [kind, alpha, beta] = op.activation;
  const Wire x = node[0];
  // ONNX Runtime fails to load a Relu of float64 that a Clip follows.
  if (op.activation == Activation::relu() && x.dtype() != DType::float64)
    return write_op(node, "Relu", {x});
  if (kind == positive_part && comes_after_convolution(x)) return relu(x);
  if (kind == sigmoid) return write_op(node, "Sigmoid", {x});
  if (kind == tanh) return write_op(node, "Tanh", {x});
  if (x.dtype() == DType::float64 && (kind != clip || opset(node) < 12)) return {};

  switch (kind) {
    // An absent bound would mean the largest finite number, so an infinite bound is written too.
    case clip: return write_op(node, "Clip", {x, x.scalar(std::min(alpha, beta)), x.scalar(beta)});
    case leaky_relu: return write_op(node, "LeakyRelu", {x}, {{"alpha", alpha}});
    case elu:
      return beta == 1 ? write_op(node, "Elu", {x}, {{"alpha", alpha}})
                       : write_op(node, "Selu", {x}, {{"alpha", alpha}, {"gamma", beta}});
    case hard_sigmoid:
      return write_op(node, "HardSigmoid", {x}, {{"alpha", alpha}, {"beta", beta}});
    case hard_swish:
      return is_standard_hard_swish(op.activation) && opset(node) >= 14
                 ? write_op(node, "HardSwish", {x})
                 : Wire();
    case gelu:
    case gelu_tanh:
      if (opset(node) < 20) return {};
      return write_op(node, "Gelu", {x}, {{"approximate", kind == gelu ? "none" : "tanh"}});
    case softplus: return write_op(node, "Softplus", {x});
    case softsign: return write_op(node, "Softsign", {x});
    case mish: return opset(node) >= 18 ? write_op(node, "Mish", {x}) : Wire();
    default: return {};
  }
}

Wire write_cast(NodeWriter& node, const ops::Cast& op) {
  if (op.to == DType::bfloat16 || node[0].dtype() == DType::bfloat16)
    require_opset(node, 13, "bfloat16");
  return write_op(node, "Cast", {saturated_for(op.to, node[0])}, {{"to", element_type_of(op.to)}});
}

}  // namespace

void add_elementwise_ops(TranslationTable& table) {
  table.add_each(write_unary, write_binary, write_compare, write_activation, write_cast);
  table.add<ops::Select>(
      [](NodeWriter& node, const ops::Select&) { return write_op(node, "Where", node.inputs()); });
}

}  // namespace netlift::write::onnx
