#include <cmath>
#include <limits>
#include <set>

#include "formats/paddle_writer/target.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/shape_of.h"
#include "ops/unary.h"
#include "tensor/fail.h"

namespace netlift::paddle_writer {
namespace {

// Paddle 3 fails where it would fuse an activation with the op before it, unless both are float32.
// Both versions fuse a second activation in place of the first, and so drop that one.
// An op that changes nothing keeps the two apart.
Wire activation_input(Call& call) {
  static const std::set<std::string> fused_activations{
      "abs",  "clip",  "gelu",    "hard_sigmoid", "hard_swish", "leaky_relu", "mish",
      "relu", "relu6", "sigmoid", "softplus",     "sqrt",       "swish",      "tanh"};
  const Wire x = call[0];
  const std::string before = call.step_behind(x).first.type;
  const bool would_fuse = before.starts_with("elementwise_") || before.starts_with("conv") ||
                          before == "matmul_v2" || before == "concat";
  if ((x.dtype() == DType::float32 || !would_fuse) && !fused_activations.contains(before)) return x;
  return write(call, "elementwise_max", {{"X", x}, {"Y", x}}, {{"axis", -1}});
}

// Paddle 2 and 3 round ties differently, so `round` is spelled.
Wire write_unary(Call& call, const ops::Unary& op) {
  using enum UnaryFunction;
  static const std::map<UnaryFunction, std::string> names{
      {abs, "abs"},   {sign, "sign"},   {square, "square"}, {floor, "floor"},
      {ceil, "ceil"}, {sqrt, "sqrt"},   {rsqrt, "rsqrt"},   {reciprocal, "reciprocal"},
      {exp, "exp"},   {expm1, "expm1"}, {log, "log"},       {log1p, "log1p"},
      {erf, "erf"},   {sin, "sin"},     {cos, "cos"},       {tan, "tan"},
      {asin, "asin"}, {acos, "acos"},   {atan, "atan"},     {sinh, "sinh"},
      {cosh, "cosh"}, {asinh, "asinh"}, {acosh, "acosh"},   {atanh, "atanh"}};
  const Wire x = call[0];
  if (x.dtype() == DType::boolean)
    return op.function == invert ? write(call, "logical_not", {{"X", x}}) : Wire();
  if (op.function == negate) return x * -1;
  if (!names.contains(op.function) || (!is_float(x.dtype()) && op.function != abs)) return {};
  const bool is_activation = op.function == abs || op.function == sqrt;
  return write(call, names.at(op.function), {{"X", is_activation ? activation_input(call) : x}});
}

// A float32 number that multiplies or is added is an attribute.
Wire write_scale(Call& call, BinaryFunction function) {
  const bool adds = function == BinaryFunction::add;
  if (call[0].dtype() != DType::float32 || (!adds && function != BinaryFunction::multiply))
    return {};
  for (const int side : {0, 1}) {
    const std::optional<double> number = passes::scalar_beside(call[1 - side], call[side]);
    if (!number || !std::isfinite(*number)) continue;
    return write(call, "scale", {{"X", call[side]}},
                 {{"scale", adds ? 1.0 : *number},
                  {"bias", adds ? *number : 0.0},
                  {"bias_after_scale", true}});
  }
  return {};
}

Wire write_prelu(Call& call) {
  const Wire x = call[0];
  if (x.shape() != call.result().shape() || x.rank() < 2 || x.dtype() != DType::float32) return {};
  const Wire slopes = writing::along_axes(call[1], x, 1, 2);
  if (!slopes) return {};
  return write(call, "prelu", {{"X", x}, {"Alpha", slopes}},
               {{"mode", "channel"}, {"data_format", "NCHW"}});
}

Wire broadcast_against(Wire x, Wire other) { return expand(x, {sizes_of(other, 0, other.rank())}); }

Wire write_binary(Call& call, const ops::Binary& op) {
  using enum BinaryFunction;
  static const std::map<BinaryFunction, std::string> names{
      {add, "add"},          {subtract, "sub"}, {multiply, "mul"}, {divide, "div"},
      {floor_modulo, "mod"}, {power, "pow"},    {minimum, "min"},  {maximum, "max"},
      {bit_and, "and"},      {bit_or, "or"},    {bit_xor, "xor"}};
  if (const Wire scaled = write_scale(call, op.function)) return scaled;
  if (op.function == prelu) return write_prelu(call);
  if (!names.contains(op.function)) return {};
  // Paddle 3's oneDNN kernel swaps the two if a dividend is the smaller. If both are broadcast, it
  // can give a layout that a later matrix product misreads.
  const Shape& shape = call.result().shape();
  const bool is_broadcast = is_float(call[0].dtype()) && op.function <= divide &&
                            call[0].shape() != shape &&
                            (op.function == divide || call[1].shape() != shape);
  const Operands operands{{"X", is_broadcast ? broadcast_against(call[0], call[1]) : call[0]},
                          {"Y", call[1]}};
  const std::string& name = names.at(op.function);
  if (op.function < bit_and) return write(call, "elementwise_" + name, operands, {{"axis", -1}});
  return write(call, (call[0].dtype() == DType::boolean ? "logical_" : "bitwise_") + name,
               operands);
}

// Paddle takes floats within 1e-8 of each other to be equal.
Wire write_compare(Call& call, const ops::Compare& op) {
  using enum ops::Compare::Relation;
  if (is_float(call[0].dtype()) && op.relation == not_equal) return {};
  if (is_float(call[0].dtype()) && op.relation == equal) {
    return writing::both(compare(less_equal, call[0], call[1]),
                         compare(greater_equal, call[0], call[1]));
  }
  constexpr std::array names{"equal",      "not_equal",    "less_than",
                             "less_equal", "greater_than", "greater_equal"};
  return write(call, names.at(static_cast<int>(op.relation)), {{"X", call[0]}, {"Y", call[1]}});
}

// Paddle's `where` does not broadcast.
Wire write_select(Call& call, const ops::Select& /*op*/) {
  const Shape& shape = call.result().shape();
  Wire whole = call[0];
  for (const Wire operand : call.inputs()) {
    if (operand.shape() == shape) whole = operand;
  }
  if (whole.shape() != shape)
    whole = broadcast_against(broadcast_against(call[0], call[1]), call[2]);
  const auto broadcast = [&](Wire x) {
    const std::optional<double> number = x.fact().scalar();
    if (number && x.dtype() == DType::float32 && std::isfinite(*number) &&
        whole.dtype() == x.dtype()) {
      return write(call, "fill_any_like", {{"X", whole}},
                   {{"value", *number}, {"dtype", dtype_number(x.dtype())}});
    }

    return x.shape() == shape ? x : broadcast_against(x, whole);
  };
  return write(
      call, "where",
      {{"Condition", broadcast(call[0])}, {"X", broadcast(call[1])}, {"Y", broadcast(call[2])}});
}

Wire write_activation(Call& call, const ops::Activate& op) {
  using enum Activation::Kind;
  const auto [kind, alpha, beta] = op.activation;
  const auto apply = [&](const char* type, Attributes attributes = {}) {
    return write(call, type, {{"X", activation_input(call)}}, std::move(attributes));
  };
  if (op.activation == Activation::relu()) return apply("relu");
  if (op.activation == Activation::relu(6)) return apply("relu6", {{"threshold", 6.0}});
  if (kind == sigmoid) return apply("sigmoid");
  if (kind == tanh) return apply("tanh");
  // The others have float32 constants.
  if (call[0].dtype() == DType::float64) return {};
  const double largest = std::numeric_limits<float>::max();
  switch (kind) {
    case clip:
      return apply("clip", {{"min", std::max(alpha, -largest)}, {"max", std::min(beta, largest)}});
    case leaky_relu: return apply("leaky_relu", {{"alpha", alpha}});
    case elu:
      if (beta == 1) return apply("elu", {{"alpha", alpha}});
      return beta > 1 && alpha >= 0 ? apply("selu", {{"alpha", alpha}, {"scale", beta}}) : Wire();
    case hard_sigmoid: return apply("hard_sigmoid", {{"slope", alpha}, {"offset", beta}});
    case hard_swish:
      if (std::abs(alpha * 6 - 1) > 1e-6 || beta != 0.5) return {};
      return apply("hard_swish", {{"threshold", 6.0}, {"scale", 6.0}, {"offset", 3.0}});
    case swish: return apply("swish", {{"beta", 1.0}});
    case gelu:
    case gelu_tanh: return apply("gelu", {{"approximate", kind == gelu_tanh}});
    case softplus: return apply("softplus", {{"beta", 1.0}, {"threshold", 20.0}});
    case softsign: return apply("softsign");
    case mish: return apply("mish", {{"threshold", 20.0}});
    default: return {};
  }
}

// A cast reads through the one that was only there to suit the op before it.
Wire write_cast(Call& call, const ops::Cast& op) {
  Wire x = call[0];
  if (const auto before = writing::match<ops::Cast>(x);
      before && before.inputs[0].dtype() == DType::boolean) {
    x = before.inputs[0];
  }
  if (x.dtype() == op.to) return x;
  require(op.to != DType::bfloat16, "its versions differ on how to round to bfloat16");
  return write(call, "cast", {{"X", writing::saturated_for(op.to, x)}},
               {{"in_dtype", dtype_number(x.dtype())}, {"out_dtype", dtype_number(op.to)}});
}

}  // namespace

void add_elementwise_ops(Table& table) {
  table.add<ops::Unary>(write_unary);
  table.add<ops::Binary>(write_binary);
  table.add<ops::Compare>(write_compare);
  table.add<ops::Select>(write_select);
  table.add<ops::Activate>(write_activation);
  table.add<ops::Cast>(write_cast);
}

}  // namespace netlift::paddle_writer
