// Elementwise ops and matrix products.

#include <cmath>

#include "compose/bits.h"
#include "compose/complex.h"
#include "compose/einsum.h"
#include "ops/matmul.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

using Unary = UnaryFunction;
using Binary = BinaryFunction;

template <UnaryFunction function>
Wire read_unary(NodeContext& node) {
  return unary(function, node[0]);
}

template <BinaryFunction function>
Wire read_binary(NodeContext& node) {
  return binary(function, node[0], node[1]);
}

template <Activation::Kind kind>
Wire read_activation(NodeContext& node) {
  return activate({kind}, node[0]);
}

template <Relation relation>
Wire read_comparison(NodeContext& node) {
  // With this attribute false, operands that do not broadcast give a single bool. netlift refuses
  // them either way.
  node.ignore("incompatible_shape_error");
  return compare(relation, node[0], node[1]);
}

Wire read_exp(NodeContext& node) {
  const Wire x = node[0];
  return is_complex(x) ? from_polar(exp(real_part(x)), imaginary_part(x)) : exp(x);
}

Wire read_log(NodeContext& node) {
  const Wire x = node[0];
  return is_complex(x) ? make_complex(log(complex_magnitude(x)), complex_phase(x)) : log(x);
}

Wire read_sqrt(NodeContext& node) {
  const Wire x = node[0];
  return is_complex(x) ? from_polar(sqrt(complex_magnitude(x)), complex_phase(x) / 2) : sqrt(x);
}

Wire read_reciprocal(NodeContext& node) {
  return is_complex(node[0]) ? 1 / node[0] : unary(UnaryFunction::reciprocal, node[0]);
}

Wire clipped_relu(Wire x, double limit) {
  if (is_float(x.dtype())) return activate(Activation::relu(limit), x);
  const Wire rectified = maximum(x, 0);
  return std::isinf(limit) ? rectified : minimum(rectified, limit);
}

Wire read_add_n(NodeContext& node) {
  node.ignore("shape");
  return combine(Binary::add, node.wires(0, node.size()));
}

Wire read_bias_add(NodeContext& node) {
  const bool is_channels_first = node.choice("data_format", {"NHWC", "NCHW"}) == 1;
  const Wire x = node[0];
  const Wire bias = with_rank(node[1], 1);
  return x + (is_channels_first ? with_trailing_axes(bias, rank_of(x) - 2) : bias);
}

// Unlike SelectV2, Select takes a 1-D condition to choose whole rows.
Wire read_select(NodeContext& node) {
  Wire condition = node[0];
  const bool is_plain_select = condition.shape().is_ranked() && condition.rank() != 1;
  if (!is_plain_select && rank_of(condition) == 1) {
    condition = with_trailing_axes(condition, rank_of(node[1]) - 1);
  }
  return select(condition, node[1], node[2]);
}

// As in Python, a scalar is true unless it is zero, and any other tensor is true unless it is
// empty.
Wire read_to_bool(NodeContext& node) {
  const Wire x = node[0];
  return to_bool(rank_of(x) == 0 ? x : reduce(Reduction::product, shape_of(x), {0}));
}

Wire read_cast(NodeContext& node) {
  const DType dtype = node.dtype("DstT");
  const Wire x = node[0];
  const bool narrows =
      is_float(x.dtype()) && is_float(dtype) && size_of(dtype) <= size_of(x.dtype());
  require(!node.flag("Truncate") || !narrows || dtype == x.dtype(),
          "a cast that truncates is not supported");
  // TensorFlow's CPU kernel converts a float to a narrow integer through a wider one, so 256.0
  // wraps to a uint8 of 0.
  if (is_float(x.dtype()) && is_integer(dtype) && size_of(dtype) < 4) return cast(int32(x), dtype);
  if (is_float(x.dtype()) && dtype == DType::uint32) return cast(int64(x), dtype);
  return cast(x, dtype);
}

Wire read_matmul(NodeContext& node) {
  return emit(ops::MatMul{}, {transposed_if(node.flag("transpose_a"), with_rank(node[0], 2)),
                              transposed_if(node.flag("transpose_b"), with_rank(node[1], 2))});
}

// The ignored attributes are only hints that an operand has many zeros.
Wire read_sparse_matmul(NodeContext& node) {
  node.ignore("a_is_sparse b_is_sparse");
  const auto operand = [&](int index, std::string_view flag) {
    return transposed_if(node.flag(flag), cast(with_rank(node[index], 2), DType::float32));
  };
  return emit(ops::MatMul{}, {operand(0, "transpose_a"), operand(1, "transpose_b")});
}

Wire read_batch_matmul(NodeContext& node) {
  const DType dtype = node.dtype("Tout", node[0].dtype());
  const auto operand = [&](int index, std::string_view adjoint) {
    const Wire x = cast(node[index], dtype);
    return node.flag(adjoint) ? transposed_if(true, conjugate(x)) : x;
  };
  return emit(ops::MatMul{}, {operand(0, "adj_x"), operand(1, "adj_y")});
}

Wire read_einsum(NodeContext& node) {
  const std::vector<Wire> operands = node.wires(0, node.size());
  for (const Wire operand : operands) rank_of(operand);
  return einsum(node.string("equation"), operands);
}

}  // namespace

Family arithmetic_ops() {
  return {
      {"Abs", read_unary<Unary::abs>},
      {"Sign", read_unary<Unary::sign>},
      {"Floor", read_unary<Unary::floor>},
      {"Ceil", read_unary<Unary::ceil>},
      {"Round Rint", read_unary<Unary::round>},
      {"Reciprocal Inv", read_reciprocal},
      {"Sqrt", read_sqrt},
      {"Rsqrt", read_unary<Unary::rsqrt>},
      {"Exp", read_exp},
      {"Expm1", read_unary<Unary::expm1>},
      {"Log", read_log},
      {"Log1p", read_unary<Unary::log1p>},
      {"Erf", read_unary<Unary::erf>},
      {"Erfc", read_unary<Unary::erfc>},
      {"Sin", read_unary<Unary::sin>},
      {"Cos", read_unary<Unary::cos>},
      {"Tan", read_unary<Unary::tan>},
      {"Asin", read_unary<Unary::asin>},
      {"Acos", read_unary<Unary::acos>},
      {"Atan", read_unary<Unary::atan>},
      {"Sinh", read_unary<Unary::sinh>},
      {"Cosh", read_unary<Unary::cosh>},
      {"Asinh", read_unary<Unary::asinh>},
      {"Acosh", read_unary<Unary::acosh>},
      {"Atanh", read_unary<Unary::atanh>},
      {"Invert LogicalNot", read_unary<Unary::invert>},
      {"Neg", +[](NodeContext& c) { return is_complex(c[0]) ? 0 - c[0] : -c[0]; }},
      {"Square", +[](NodeContext& c) { return is_complex(c[0]) ? c[0] * c[0] : square(c[0]); }},
      {"IsNan", +[](NodeContext& c) { return is_nan(c[0]); }},
      {"IsInf", +[](NodeContext& c) { return equal(abs(c[0]), HUGE_VAL); }},
      {"IsFinite", +[](NodeContext& c) { return abs(c[0]) < HUGE_VAL; }},
      {"Cast", read_cast},
      {"Bitcast", +[](NodeContext& c) { return bit_cast(c[0], c.dtype("type")); }},
      {"ToBool", read_to_bool},

      {"Sigmoid", read_activation<Activation::Kind::sigmoid>},
      {"Tanh", read_activation<Activation::Kind::tanh>},
      {"Softplus", read_activation<Activation::Kind::softplus>},
      {"Softsign", read_activation<Activation::Kind::softsign>},
      {"Relu", +[](NodeContext& c) { return clipped_relu(c[0], HUGE_VAL); }},
      {"Relu6", +[](NodeContext& c) { return clipped_relu(c[0], 6); }},
      {"Elu",
       +[](NodeContext& c) {
         return activate({Activation::Kind::elu, 1, 1}, c[0]);
       }},
      {"Selu", +[](NodeContext& c) { return activate(Activation::selu(), c[0]); }},
      {"LeakyRelu",
       +[](NodeContext& c) {
         return activate({Activation::Kind::leaky_relu, c.number("alpha", 0.2)}, c[0]);
       }},

      {"Add AddV2", read_binary<Binary::add>},
      {"AddN AccumulateNV2", read_add_n},
      {"BiasAdd BiasAddV1", read_bias_add},
      {"Sub", read_binary<Binary::subtract>},
      {"Mul", read_binary<Binary::multiply>},
      {"Div RealDiv", read_binary<Binary::divide>},
      {"FloorDiv", read_binary<Binary::floor_divide>},
      {"TruncateDiv", +[](NodeContext& c) { return trunc(c[0] / c[1]); }},
      {"FloorMod", read_binary<Binary::floor_modulo>},
      {"Mod TruncateMod", read_binary<Binary::remainder>},
      {"Pow", read_binary<Binary::power>},
      {"Atan2", read_binary<Binary::atan2>},
      {"Minimum", read_binary<Binary::minimum>},
      {"Maximum", read_binary<Binary::maximum>},
      {"LogicalAnd BitwiseAnd", read_binary<Binary::bit_and>},
      {"LogicalOr BitwiseOr", read_binary<Binary::bit_or>},
      {"BitwiseXor", read_binary<Binary::bit_xor>},
      {"LeftShift", +[](NodeContext& c) { return clipped_shift(Binary::shift_left, c[0], c[1]); }},
      {"RightShift",
       +[](NodeContext& c) { return clipped_shift(Binary::shift_right, c[0], c[1]); }},
      {"PopulationCount", +[](NodeContext& c) { return count_ones(c[0]); }},
      {"SquaredDifference", +[](NodeContext& c) { return square(c[0] - c[1]); }},
      {"DivNoNan", +[](NodeContext& c) { return masked_fill(c[0] / c[1], equal(c[1], 0), 0); }},
      {"MulNoNan", +[](NodeContext& c) { return masked_fill(c[0] * c[1], equal(c[1], 0), 0); }},
      {"Xdivy", +[](NodeContext& c) { return masked_fill(c[0] / c[1], equal(c[0], 0), 0); }},
      {"Xlogy", +[](NodeContext& c) { return masked_fill(c[0] * log(c[1]), equal(c[0], 0), 0); }},
      {"Xlog1py",
       +[](NodeContext& c) { return masked_fill(c[0] * log1p(c[1]), equal(c[0], 0), 0); }},
      {"ClipByValue", +[](NodeContext& c) { return clamp(c[0], c[1], c[2]); }},

      {"Equal", read_comparison<Relation::equal>},
      {"NotEqual", read_comparison<Relation::not_equal>},
      {"Less", read_comparison<Relation::less>},
      {"LessEqual", read_comparison<Relation::less_equal>},
      {"Greater", read_comparison<Relation::greater>},
      {"GreaterEqual", read_comparison<Relation::greater_equal>},
      {"ApproximateEqual",
       +[](NodeContext& c) { return abs(c[0] - c[1]) < c.number("tolerance", 1e-5); }},
      {"Select", read_select},
      {"SelectV2", +[](NodeContext& c) { return select(c[0], c[1], c[2]); }},

      {"MatMul", read_matmul},
      {"SparseMatMul", read_sparse_matmul},
      {"Einsum", read_einsum},
      {"BatchMatMul BatchMatMulV2 BatchMatMulV3", read_batch_matmul},
  };
}

}  // namespace netlift::tensorflow
