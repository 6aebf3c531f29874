#include <cmath>

#include "ops/reinterpret.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

template <UnaryFunction function>
Wire read_unary(Call& node) {
  return unary(function, node[0]);
}

template <BinaryFunction function>
Wire read_binary(Call& node) {
  return binary(function, node[0], node[1]);
}

template <Relation relation>
Wire read_comparison(Call& node) {
  node.promise({{DType::boolean, Shape::unranked()}});
  return compare(relation, node[0], node[1]);
}

template <BinaryFunction function>
Wire read_variadic(Call& node) {
  Wire result = node[0];
  for (const Wire next : node.inputs(1)) result = binary(function, result, next);
  return result;
}

// A negative power is that of the reciprocal, which as an integer is 0 unless the base is 1 or -1.
Wire integer_power(Wire base, Wire exponent) {
  if (is_at_least(exponent, 0)) return binary(BinaryFunction::power, base, exponent);
  const Wire is_negative = compare(Relation::less, exponent, exponent.scalar(0));
  const Wire reciprocal = 1 / select(is_negative, base, base.scalar(1));
  return binary(BinaryFunction::power, select(is_negative, reciprocal, base),
                unary(UnaryFunction::abs, exponent));
}

Wire read_power(Call& node) {
  const Wire base = node[0];
  const Wire exponent = node[1];
  if (exponent.fact().scalar() == 2 && exponent.shape() == Shape{})
    return unary(UnaryFunction::square, base);
  if (is_integer(base.dtype()) && is_integer(exponent.dtype()))
    return cast(integer_power(cast(base, DType::int64), cast(exponent, DType::int64)),
                base.dtype());
  const bool is_narrow = is_float(base.dtype()) && base.dtype() != DType::float64;
  const DType dtype = is_narrow ? DType::float32 : DType::float64;
  return cast(binary(BinaryFunction::power, cast(base, dtype), cast(exponent, dtype)),
              base.dtype());
}

Wire read_infinity_test(Call& node) {
  const Wire x = node[0];
  // NaN equals nothing.
  const auto is = [&](double value, bool counts) {
    return compare(Relation::equal, x, x.scalar(counts ? value : NAN));
  };
  return binary(BinaryFunction::bit_or, is(HUGE_VAL, node.flag("detect_positive", true)),
                is(-HUGE_VAL, node.flag("detect_negative", true)));
}

Operands cast_to(Call& node, DType dtype) {
  // They concern only 8-bit floats.
  node.ignore("saturate");
  node.ignore("round_mode");
  return {node[0].dtype() == dtype ? node[0] : Operand(cast(node[0], dtype))};
}

Operands read_where(Call& node) {
  const Operand a = node[1];
  const Operand b = node[2];
  node.promise({{a.dtype(), Shape::unranked()}});
  Operand chosen = select(node[0], a, b);
  if (a.unrounded || b.unrounded) chosen.unrounded = select(node[0], widened(a), widened(b));
  return {chosen};
}

Operands read_dropout(Call& node) {
  const Wire x = node[0];
  const DType mask_dtype = node.opset() < 10 ? x.dtype() : DType::boolean;
  node.promise({{x.dtype(), x.shape()}, {mask_dtype, x.shape()}});
  node.ignore(node.opset() < 12 ? "ratio" : "seed");
  const Wire ratio = node.optional(1);
  const Wire is_training = node.optional(2);
  require(!is_training || known_number(is_training) == 0 || (ratio && known_number(ratio) == 0),
          "dropout in training mode is random; export the model for inference");
  if (!node.wants(1)) return {x};
  return {x, spread_like(cast(node.index(1), mask_dtype), x)};
}

}  // namespace

Family elementwise_ops() {
  using enum UnaryFunction;
  using enum BinaryFunction;
  return {
      {"Abs", read_unary<abs>, Reading::widened},
      {"Acos", read_unary<acos>, Reading::widened},
      {"Acosh", read_unary<acosh>, Reading::widened},
      {"Asin", read_unary<asin>, Reading::widened},
      {"Asinh", read_unary<asinh>, Reading::widened},
      {"Atan", read_unary<atan>, Reading::widened},
      {"Atanh", read_unary<atanh>, Reading::widened},
      {"BitwiseNot", read_unary<invert>},
      {"Ceil", read_unary<ceil>},
      {"Cos", read_unary<cos>, Reading::widened},
      {"Cosh", read_unary<cosh>, Reading::widened},
      {"Erf", read_unary<erf>, Reading::widened},
      {"Exp", read_unary<exp>, Reading::widened},
      {"Expm1", read_unary<expm1>, Reading::widened},
      {"Floor", read_unary<floor>},
      {"Log", read_unary<log>, Reading::widened},
      {"Log1p", read_unary<log1p>, Reading::widened},
      {"Neg", read_unary<negate>, Reading::widened},
      {"Not", read_unary<invert>},
      {"Reciprocal", read_unary<reciprocal>, Reading::widened},
      {"Round", read_unary<round>},
      {"Sign", read_unary<sign>},
      {"Sin", read_unary<sin>, Reading::widened},
      {"Sinh", read_unary<sinh>, Reading::widened},
      {"Sqrt", read_unary<sqrt>, Reading::widened},
      {"Tan", read_unary<tan>, Reading::widened},

      {"Add", read_binary<add>, Reading::widened},
      {"And", read_binary<bit_and>},
      {"BitwiseAnd", read_binary<bit_and>},
      {"BitwiseOr", read_binary<bit_or>},
      {"BitwiseXor", read_binary<bit_xor>},
      {"Div", read_binary<divide>, Reading::widened},
      {"Mul", read_binary<multiply>, Reading::widened},
      {"Or", read_binary<bit_or>},
      {"PRelu", read_binary<prelu>},
      {"Sub", read_binary<subtract>, Reading::widened},
      {"Xor", read_binary<bit_xor>},
      {"Pow", read_power, Reading::widened},
      {"Mod",
       [](Call& node) {
         return binary(node.flag("fmod") ? remainder : floor_modulo, node[0], node[1]);
       }},
      {"BitShift",
       [](Call& node) {
         require(node.has("direction"), "the attribute \"direction\" is missing");
         return binary(node.choice<BinaryFunction>("direction",
                                                   {{"LEFT", shift_left}, {"RIGHT", shift_right}}),
                       node[0], node[1]);
       }},

      {"Max", read_variadic<BinaryFunction::maximum>},
      {"Min", read_variadic<BinaryFunction::minimum>},
      {"Sum", read_variadic<add>, Reading::widened},
      {"Mean", [](Call& node) { return read_variadic<add>(node) / node.input_count(); },
       Reading::widened},

      {"Equal", read_comparison<Relation::equal>},
      {"Greater", read_comparison<Relation::greater>},
      {"GreaterOrEqual", read_comparison<Relation::greater_equal>},
      {"Less", read_comparison<Relation::less>},
      {"LessOrEqual", read_comparison<Relation::less_equal>},
      {"IsInf", read_infinity_test},
      {"IsNaN", [](Call& node) { return compare(Relation::not_equal, node[0], node[0]); }},
      {"Where", read_where},

      {"BitCast", [](Call& node) { return emit(ops::Reinterpret{node.dtype("to")}, {node[0]}); }},
      {"Cast", [](Call& node) { return cast_to(node, node.dtype("to")); }},
      {"CastLike", [](Call& node) { return cast_to(node, node[1].dtype()); }},
      {"Dropout", read_dropout},
      {"Identity", [](Call& node) { return Operands{node.optional(0)}; }},
  };
}

}  // namespace netlift::onnx
