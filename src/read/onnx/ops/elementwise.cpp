#include <cmath>

#include "ops/reinterpret.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

template <UnaryFunction function>
Wire read_unary(NodeContext& node) {
  return unary(function, node[0]);
}

template <BinaryFunction function>
Wire read_binary(NodeContext& node) {
  return binary(function, node[0], node[1]);
}

template <Relation relation>
Wire read_comparison(NodeContext& node) {
  node.declare_outputs({{DType::boolean, Shape::unranked()}});
  return compare(relation, node[0], node[1]);
}

template <BinaryFunction function>
Wire read_variadic(NodeContext& node) {
  return combine(function, node.inputs());
}

// As in ONNX Runtime, a negative exponent raises the integer reciprocal, which is 0 unless the base
// is 1 or -1.
Wire integer_power(Wire base, Wire exponent) {
  if (is_at_least(exponent, 0)) return power(base, exponent);
  const Wire is_negative = exponent < 0;
  const Wire reciprocal = 1 / select(is_negative, base, base.scalar(1));
  return power(select(is_negative, reciprocal, base), abs(exponent));
}

Wire read_power(NodeContext& node) {
  const Wire base = node[0];
  const Wire exponent = node[1];
  if (exponent.fact().scalar() == 2 && exponent.shape() == Shape{}) return square(base);
  if (is_integer(base.dtype()) && is_integer(exponent.dtype()))
    return cast(integer_power(int64(base), int64(exponent)), base.dtype());
  const bool is_narrow = is_float(base.dtype()) && base.dtype() != DType::float64;
  const DType dtype = is_narrow ? DType::float32 : DType::float64;
  return cast(power(cast(base, dtype), cast(exponent, dtype)), base.dtype());
}

Wire read_infinity_test(NodeContext& node) {
  const Wire x = node[0];
  // A sign that is not to be detected is compared with NaN, which equals nothing.
  const auto is = [&](double value, bool counts) { return equal(x, counts ? value : NAN); };
  return is(HUGE_VAL, node.flag("detect_positive", true)) |
         is(-HUGE_VAL, node.flag("detect_negative", true));
}

Operands cast_to(NodeContext& node, DType dtype) {
  // These two apply only to 8-bit floats, which are refused.
  node.ignore("saturate");
  node.ignore("round_mode");
  return {node[0].dtype() == dtype ? node[0] : Operand(cast(node[0], dtype))};
}

Operands read_where(NodeContext& node) {
  const Operand a = node[1];
  const Operand b = node[2];
  node.declare_outputs({{a.dtype(), Shape::unranked()}});
  Operand chosen = select(node[0], a, b);
  if (a.unrounded || b.unrounded) chosen.unrounded = select(node[0], widened(a), widened(b));
  return {chosen};
}

Operands read_dropout(NodeContext& node) {
  const Wire x = node[0];
  const DType mask_dtype = node.opset() < 10 ? x.dtype() : DType::boolean;
  node.declare_outputs({{x.dtype(), x.shape()}, {mask_dtype, x.shape()}});
  node.ignore(node.opset() < 12 ? "ratio" : "seed");
  const Wire ratio = node.optional(1);
  const Wire is_training = node.optional(2);
  require(!is_training || known_number(is_training) == 0 || (ratio && known_number(ratio) == 0),
          "dropout in training mode is random; export the model for inference");
  if (!node.wants(1)) return {x};
  return {x, broadcast_like(cast(node.index(1), mask_dtype), x)};
}

}  // namespace

Family elementwise_ops() {
  using enum UnaryFunction;
  using enum BinaryFunction;
  return {
      {"Abs", read_unary<abs>, in_float32},
      {"Acos", read_unary<acos>, in_float32},
      {"Acosh", read_unary<acosh>, in_float32},
      {"Asin", read_unary<asin>, in_float32},
      {"Asinh", read_unary<asinh>, in_float32},
      {"Atan", read_unary<atan>, in_float32},
      {"Atanh", read_unary<atanh>, in_float32},
      {"BitwiseNot Not", read_unary<invert>},
      {"Ceil", read_unary<ceil>},
      {"Cos", read_unary<cos>, in_float32},
      {"Cosh", read_unary<cosh>, in_float32},
      {"Erf", read_unary<erf>, in_float32},
      {"Exp", read_unary<exp>, in_float32},
      {"Expm1", read_unary<expm1>, in_float32},
      {"Floor", read_unary<floor>},
      {"Log", read_unary<log>, in_float32},
      {"Log1p", read_unary<log1p>, in_float32},
      {"Neg", read_unary<negate>, in_float32},
      {"Reciprocal", read_unary<reciprocal>, in_float32},
      {"Round", read_unary<round>},
      {"Sign", read_unary<sign>},
      {"Sin", read_unary<sin>, in_float32},
      {"Sinh", read_unary<sinh>, in_float32},
      {"Sqrt", read_unary<sqrt>, in_float32},
      {"Tan", read_unary<tan>, in_float32},

      {"Add", read_binary<add>, in_float32},
      {"And BitwiseAnd", read_binary<bit_and>},
      {"BitwiseOr Or", read_binary<bit_or>},
      {"BitwiseXor Xor", read_binary<bit_xor>},
      {"Div", read_binary<divide>, in_float32},
      {"Mul", read_binary<multiply>, in_float32},
      {"PRelu", read_binary<prelu>},
      {"Sub", read_binary<subtract>, in_float32},
      {"Pow", read_power, in_float32},
      {"Mod",
       +[](NodeContext& node) {
         return binary(node.flag("fmod") ? remainder : floor_modulo, node[0], node[1]);
       }},
      {"BitShift",
       +[](NodeContext& node) {
         require(node.has("direction"), "the attribute \"direction\" is missing");
         return binary(node.choice<BinaryFunction>("direction",
                                                   {{"LEFT", shift_left}, {"RIGHT", shift_right}}),
                       node[0], node[1]);
       }},

      {"Max", read_variadic<BinaryFunction::maximum>},
      {"Min", read_variadic<BinaryFunction::minimum>},
      {"Sum", read_variadic<add>, in_float32},
      {"Mean", +[](NodeContext& node) { return read_variadic<add>(node) / node.input_count(); },
       in_float32},

      {"Equal", read_comparison<Relation::equal>},
      {"Greater", read_comparison<Relation::greater>},
      {"GreaterOrEqual", read_comparison<Relation::greater_equal>},
      {"Less", read_comparison<Relation::less>},
      {"LessOrEqual", read_comparison<Relation::less_equal>},
      {"IsInf", read_infinity_test},
      {"IsNaN", +[](NodeContext& node) { return is_nan(node[0]); }},
      {"Where", read_where},

      {"BitCast",
       +[](NodeContext& node) { return emit(ops::Reinterpret{node.dtype("to")}, {node[0]}); }},
      {"Cast", +[](NodeContext& node) { return cast_to(node, node.dtype("to")); }},
      {"CastLike", +[](NodeContext& node) { return cast_to(node, node[1].dtype()); }},
      {"Dropout", read_dropout},
      {"Identity", +[](NodeContext& node) { return Operands{node.optional(0)}; }},
  };
}

}  // namespace netlift::onnx
