#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/special.h"
#include "ops/unary.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

// Paddle's predictor flushes denormals to zero. A denormal constant is an epsilon that keeps a
// logarithm or a quotient finite, so flushing it would change the answer.
void require_normal(DType dtype, double constant) {
  require(dtype != DType::float32 || std::fpclassify(static_cast<float>(constant)) != FP_SUBNORMAL,
          "its predictor takes the denormal number ", static_cast<float>(constant), " for zero");
}

// Every clip, ReLU included, is written as `brelu`, the op behind `hardtanh`. Unlike `relu` it
// keeps NaN, and no pass fuses it into a kernel that drops NaN. No value if the bounds do not fit
// its float32 attributes.
Wire write_clip(NodeWriter& node, Wire x, double low, double high) {
  require_normal(x.dtype(), low);
  const bool fits = static_cast<float>(low) == low && static_cast<float>(high) == high;
  if (x.dtype() == DType::float64 && !fits) return {};
  return write_op(node, "brelu", {{"X", x}}, {{"t_min", std::min(low, high)}, {"t_max", high}});
}

// Paddle 2.6's minimum and maximum return the other operand in place of a NaN, so NaNs are added
// back.
Wire write_extreme(NodeWriter& node, bool is_max) {
  if (passes::same(node[0], node[1])) return node[0];
  const bool has_nans = is_float(node[0].dtype());
  for (const int side : {0, 1}) {
    const std::optional<double> bound = passes::scalar_beside(node[1 - side], node[side]);
    if (!has_nans || !bound || std::isnan(*bound)) continue;
    const Wire y =
        write_clip(node, node[side], is_max ? *bound : -infinity, is_max ? infinity : *bound);
    if (y) return y;
  }
  const Wire y = write_op(node, is_max ? "elementwise_max" : "elementwise_min",
                          {{"X", node[0]}, {"Y", node[1]}}, {{"axis", -1}});
  return has_nans ? y + nan_or_zero(node[0]) + nan_or_zero(node[1]) : y;
}

// `round` is left to the decomposition, since Paddle 2 and 3 round ties differently.
Wire write_unary(NodeWriter& node, const ops::Unary& op) {
  using enum UnaryFunction;
  static const std::map<UnaryFunction, std::string> names{
      {abs, "abs"},   {sign, "sign"},   {square, "square"}, {floor, "floor"},
      {ceil, "ceil"}, {sqrt, "sqrt"},   {rsqrt, "rsqrt"},   {reciprocal, "reciprocal"},
      {exp, "exp"},   {expm1, "expm1"}, {log, "log"},       {log1p, "log1p"},
      {erf, "erf"},   {sin, "sin"},     {cos, "cos"},       {tan, "tan"},
      {asin, "asin"}, {acos, "acos"},   {atan, "atan"},     {sinh, "sinh"},
      {cosh, "cosh"}, {asinh, "asinh"}, {acosh, "acosh"},   {atanh, "atanh"}};
  const Wire x = node[0];
  if (x.dtype() == DType::boolean)
    return op.function == invert ? write_op(node, "logical_not", {{"X", x}}) : Wire();
  if (op.function == negate) return x * -1;
  if (!names.contains(op.function) || (!is_float(x.dtype()) && op.function != abs)) return {};
  // Paddle's float32 square roots are approximations, which turn infinity into NaN.
  if (x.dtype() == DType::float32 && (op.function == sqrt || op.function == rsqrt))
    return computed_in(node, DType::float64)[0];
  return write_op(node, names.at(op.function), {{"X", x}});
}

// Writes a sum or a product with a float32 scalar as `scale`, which has the scalar as an attribute.
Wire write_scale(NodeWriter& node, BinaryFunction function) {
  const bool adds = function == BinaryFunction::add;
  if (node[0].dtype() != DType::float32 || (!adds && function != BinaryFunction::multiply))
    return {};
  for (const int side : {0, 1}) {
    const std::optional<double> number = passes::scalar_beside(node[1 - side], node[side]);
    if (!number || !std::isfinite(*number)) continue;
    return write_op(node, "scale", {{"X", node[side]}},
                    {{"scale", adds ? 1.0 : *number},
                     {"bias", adds ? *number : 0.0},
                     {"bias_after_scale", true}});
  }
  return {};
}

Wire write_prelu(NodeWriter& node) {
  const Wire x = node[0];
  if (x.shape() != node.result().shape() || x.rank() < 2 || x.dtype() != DType::float32) return {};
  const Wire slopes = along_axes(node[1], x, 1, 2);
  if (!slopes) return {};
  return write_op(node, "prelu", {{"X", x}, {"Alpha", slopes}},
                  {{"mode", "channel"}, {"data_format", "NCHW"}});
}

Wire write_binary(NodeWriter& node, const ops::Binary& op) {
  using enum BinaryFunction;
  static const std::map<BinaryFunction, std::string> names{
      {add, "add"},   {subtract, "sub"}, {multiply, "mul"}, {divide, "div"}, {floor_modulo, "mod"},
      {power, "pow"}, {bit_and, "and"},  {bit_or, "or"},    {bit_xor, "xor"}};
  for (const Wire operand : node.inputs())
    require_normal(operand.dtype(), operand.fact().scalar().value_or(0));
  if (const Wire scaled = write_scale(node, op.function)) return scaled;
  if (op.function == prelu) return write_prelu(node);
  if (op.function == minimum || op.function == maximum)
    return write_extreme(node, op.function == maximum);
  if (!names.contains(op.function) || (op.function == power && !is_float(node[0].dtype())))
    return {};
  const Operands operands{{"X", node[0]}, {"Y", node[1]}};
  const std::string& name = names.at(op.function);
  if (op.function < bit_and) return write_op(node, "elementwise_" + name, operands, {{"axis", -1}});
  return write_op(node, (node[0].dtype() == DType::boolean ? "logical_" : "bitwise_") + name,
                  operands);
}

// Paddle's `equal` takes floats within 1e-8 of each other as equal, so floats use <= and >=.
Wire write_compare(NodeWriter& node, const ops::Compare& op) {
  using enum ops::Compare::Relation;
  if (is_float(node[0].dtype()) && op.relation == not_equal) return {};
  if (is_float(node[0].dtype()) && op.relation == equal) {
    return compare(less_equal, node[0], node[1]) & compare(greater_equal, node[0], node[1]);
  }
  constexpr std::array names{"equal",      "not_equal",    "less_than",
                             "less_equal", "greater_than", "greater_equal"};
  return write_op(node, names.at(static_cast<int>(op.relation)), {{"X", node[0]}, {"Y", node[1]}});
}

// Paddle's `where` does not broadcast.
Wire write_select(NodeWriter& node, const ops::Select& /*op*/) {
  const Shape& shape = node.result().shape();
  Wire whole = node[0];
  for (const Wire operand : node.inputs()) {
    if (operand.shape() == shape) whole = operand;
  }
  if (whole.shape() != shape) whole = broadcast_like(broadcast_like(node[0], node[1]), node[2]);
  const auto broadcast = [&](Wire x) {
    const std::optional<double> number = x.fact().scalar();
    if (number && x.dtype() == DType::float32 && std::isfinite(*number) &&
        whole.dtype() == x.dtype()) {
      return write_op(node, "fill_any_like", {{"X", whole}},
                      {{"value", *number}, {"dtype", dtype_number(x.dtype())}});
    }

    return x.shape() == shape ? x : broadcast_like(x, whole);
  };
  return write_op(
      node, "where",
      {{"Condition", broadcast(node[0])}, {"X", broadcast(node[1])}, {"Y", broadcast(node[2])}});
}

Wire write_activation(NodeWriter& node, const ops::Activate& op) {
  using enum Activation::Kind;
  const auto [kind, alpha, beta] = op.activation;
  const auto apply = [&](const char* type, Attributes attributes = {}) {
    return write_op(node, type, {{"X", node[0]}}, std::move(attributes));
  };
  if (kind == clip) return write_clip(node, node[0], alpha, beta);
  if (kind == sigmoid) return apply("sigmoid");
  if (kind == tanh) return apply("tanh");
  // The other activations have float32 attributes, which are too coarse for float64.
  if (node[0].dtype() == DType::float64) return {};
  switch (kind) {
    case leaky_relu: return alpha != 0 ? apply("leaky_relu", {{"alpha", alpha}}) : Wire();
    case elu:
      if (beta == 1) return apply("elu", {{"alpha", alpha}});
      return beta > 1 && alpha >= 0 ? apply("selu", {{"alpha", alpha}, {"scale", beta}}) : Wire();
    case hard_sigmoid: return apply("hard_sigmoid", {{"slope", alpha}, {"offset", beta}});
    case hard_swish:
      if (!is_standard_hard_swish(op.activation)) return {};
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

// Rounds to bfloat16, which Paddle's kernels lack. Adding 2^45 x in float64 leaves room for just
// the 8 bits of x that bfloat16 keeps, and subtracting it again gives those.
Wire rounded_to_bfloat16(Wire x) {
  x = cast(cast(x, DType::float32), DType::float64);
  const Wire large = clamp(x, -0x1p127, 0x1p127) * 0x1p45;
  return (x + large) - large;
}

// A cast from bool before this one was only added to suit an op's kernel, and is skipped.
Wire write_cast(NodeWriter& node, const ops::Cast& op) {
  Wire x = node[0];
  if (const auto before = match<ops::Cast>(x);
      before && before.inputs[0].dtype() == DType::boolean) {
    x = before.inputs[0];
  }
  if (x.dtype() == op.to) return x;
  if (op.to == DType::bfloat16) x = rounded_to_bfloat16(x);
  x = saturated_for(op.to, x);
  if (x.dtype() == DType::uint64 && is_float(op.to)) {
    const Wire bits = int64(x);
    const Wire top = cast(bits < 0, DType::float64);
    return cast(cast(bits, DType::float64) + top * 0x1p64, op.to);
  }
  require(!is_float(x.dtype()) || op.to != DType::uint64, "it has no cast of floats to uint64");
  if (op.to == DType::uint16 || op.to == DType::uint32) {
    const Wire wide = int64(x);
    x = wide % wide.scalar(op.to == DType::uint16 ? 0x1p16 : 0x1p32);
  }
  return write_op(node, "cast", {{"X", x}},
                  {{"in_dtype", dtype_number(x.dtype())}, {"out_dtype", dtype_number(op.to)}});
}

Wire write_special(NodeWriter& node, const ops::Special& op) {
  using enum ops::Special::Function;
  static const std::map<ops::Special::Function, std::string> names{
      {bessel_i0, "i0"}, {bessel_i0e, "i0e"}, {bessel_i1, "i1"}, {bessel_i1e, "i1e"}};
  if (op.function == log_gamma) return write_op(node, "lgamma", {{"X", node[0]}});
  if (!names.contains(op.function)) return {};
  // The newer ops name their slots in lower case.
  return write_op(node, names.at(op.function), {{"x", node[0]}}, {},
                  {{"out", node.result().fact()}})[0];
}

}  // namespace

void add_elementwise_ops(TranslationTable& table) {
  table.add_each(write_unary, write_binary, write_compare, write_select, write_activation,
                 write_cast, write_special);
}

}  // namespace netlift::write::paddle
