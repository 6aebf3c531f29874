// Ops on single elements, and matrix products.

#include <cmath>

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
Wire of_one(Call& call) {
  return unary(function, call[0]);
}

template <BinaryFunction function>
Wire of_two(Call& call) {
  return binary(function, call[0], call[1]);
}

template <Activation::Kind kind>
Wire activation(Call& call) {
  return activate({kind}, call[0]);
}

template <Relation relation>
Wire comparison(Call& call) {
  // Without this error, operands that do not broadcast would give one bool. Here they are refused.
  call.ignore({"incompatible_shape_error"});
  return compare(relation, call[0], call[1]);
}

bool is_complex(Wire x) { return x.dtype() == DType::complex64; }

Wire from_polar(Wire length, Wire angle) {
  return make_complex(length * unary(Unary::cos, angle), length * unary(Unary::sin, angle));
}

Wire exponential(Call& call) {
  const Wire x = call[0];
  if (!is_complex(x)) return unary(Unary::exp, x);
  return from_polar(unary(Unary::exp, real_part(x)), imaginary_part(x));
}

Wire logarithm(Call& call) {
  const Wire x = call[0];
  if (!is_complex(x)) return unary(Unary::log, x);
  return make_complex(unary(Unary::log, complex_length(x)), complex_angle(x));
}

Wire square_root(Call& call) {
  const Wire x = call[0];
  if (!is_complex(x)) return unary(Unary::sqrt, x);
  return from_polar(unary(Unary::sqrt, complex_length(x)), complex_angle(x) / 2);
}

Wire reciprocal(Call& call) {
  return is_complex(call[0]) ? 1 / call[0] : unary(Unary::reciprocal, call[0]);
}

Wire clipped(Wire x, double limit) {
  if (is_float(x.dtype())) return activate(Activation::relu(limit), x);
  const Wire rectified = maximum(x, x.scalar(0));
  return std::isinf(limit) ? rectified : minimum(rectified, x.scalar(limit));
}

Wire zero_where(Wire is_zeroed, Wire x) { return select(is_zeroed, x.scalar(0), x); }

Wire is_zero(Wire x) { return compare(Relation::equal, x, 0); }

Wire add_all(Call& call) {
  call.ignore({"shape"});
  Wire sum = call[0];
  for (int index = 1; index < call.size(); ++index) sum = sum + call[index];
  return sum;
}

Wire add_bias(Call& call) {
  const bool is_channels_first = call.choice("data_format", {"NHWC", "NCHW"}) == 1;
  const Wire x = call[0];
  const Wire bias = with_rank(call[1], 1);
  return x + (is_channels_first ? with_trailing_axes(bias, rank_of(x) - 2) : bias);
}

// A vector of conditions picks whole rows.
Wire select_rows(Call& call) {
  Wire condition = call[0];
  const bool is_settled = condition.shape().is_ranked() && condition.rank() != 1;
  if (!is_settled && rank_of(condition) == 1) {
    condition = with_trailing_axes(condition, rank_of(call[1]) - 1);
  }
  return select(condition, call[1], call[2]);
}

// Python's truth: a scalar is true unless it is zero, and any other tensor unless it is empty.
Wire truth(Call& call) {
  const Wire x = call[0];
  return cast(rank_of(x) == 0 ? x : reduce(Reduction::product, shape_of(x), {0}), DType::boolean);
}

Wire convert(Call& call) {
  const DType dtype = call.dtype("DstT");
  const Wire x = call[0];
  const bool narrows =
      is_float(x.dtype()) && is_float(dtype) && size_of(dtype) <= size_of(x.dtype());
  require(!call.flag("Truncate") || !narrows || dtype == x.dtype(),
          "a cast that truncates is not supported");
  // On a CPU a float reaches these through a wider integer, so 256.0 wraps to a uint8 of 0.
  if (is_float(x.dtype()) && is_integer(dtype) && size_of(dtype) < 4) return cast(int32(x), dtype);
  if (is_float(x.dtype()) && dtype == DType::uint32) return cast(int64(x), dtype);
  return cast(x, dtype);
}

Wire matrix_product(Call& call) {
  return emit(ops::MatMul{}, {transposed_if(call.flag("transpose_a"), with_rank(call[0], 2)),
                              transposed_if(call.flag("transpose_b"), with_rank(call[1], 2))});
}

// The flags say which operand has many zeros.
Wire sparse_product(Call& call) {
  call.ignore({"a_is_sparse", "b_is_sparse"});
  const auto operand = [&](int index, std::string_view flag) {
    return transposed_if(call.flag(flag), cast(with_rank(call[index], 2), DType::float32));
  };
  return emit(ops::MatMul{}, {operand(0, "transpose_a"), operand(1, "transpose_b")});
}

Wire batch_product(Call& call) {
  const DType dtype = call.dtype("Tout", call[0].dtype());
  const auto operand = [&](int index, std::string_view adjoint) {
    const Wire x = cast(call[index], dtype);
    return call.flag(adjoint) ? transposed_if(true, conjugate(x)) : x;
  };
  return emit(ops::MatMul{}, {operand(0, "adj_x"), operand(1, "adj_y")});
}

Wire contract(Call& call) {
  const std::vector<Wire> operands = call.wires(0, call.size());
  for (const Wire operand : operands) rank_of(operand);
  return einsum(call.text("equation"), operands);
}

}  // namespace

Table arithmetic_ops() {
  return {
      {"Abs", of_one<Unary::abs>},
      {"Sign", of_one<Unary::sign>},
      {"Floor", of_one<Unary::floor>},
      {"Ceil", of_one<Unary::ceil>},
      {"Round", of_one<Unary::round>},
      {"Rint", of_one<Unary::round>},
      {"Reciprocal", reciprocal},
      {"Inv", reciprocal},
      {"Sqrt", square_root},
      {"Rsqrt", of_one<Unary::rsqrt>},
      {"Exp", exponential},
      {"Expm1", of_one<Unary::expm1>},
      {"Log", logarithm},
      {"Log1p", of_one<Unary::log1p>},
      {"Erf", of_one<Unary::erf>},
      {"Erfc", of_one<Unary::erfc>},
      {"Sin", of_one<Unary::sin>},
      {"Cos", of_one<Unary::cos>},
      {"Tan", of_one<Unary::tan>},
      {"Asin", of_one<Unary::asin>},
      {"Acos", of_one<Unary::acos>},
      {"Atan", of_one<Unary::atan>},
      {"Sinh", of_one<Unary::sinh>},
      {"Cosh", of_one<Unary::cosh>},
      {"Asinh", of_one<Unary::asinh>},
      {"Acosh", of_one<Unary::acosh>},
      {"Atanh", of_one<Unary::atanh>},
      {"Invert", of_one<Unary::invert>},
      {"LogicalNot", of_one<Unary::invert>},
      {"Neg", +[](Call& c) { return is_complex(c[0]) ? 0 - c[0] : -c[0]; }},
      {"Square",
       +[](Call& c) { return is_complex(c[0]) ? c[0] * c[0] : unary(Unary::square, c[0]); }},
      {"IsNan", +[](Call& c) { return compare(Relation::not_equal, c[0], c[0]); }},
      {"IsInf",
       +[](Call& c) { return compare(Relation::equal, unary(Unary::abs, c[0]), HUGE_VAL); }},
      {"IsFinite",
       +[](Call& c) { return compare(Relation::less, unary(Unary::abs, c[0]), HUGE_VAL); }},
      {"Cast", convert},
      {"ToBool", truth},

      {"Sigmoid", activation<Activation::Kind::sigmoid>},
      {"Tanh", activation<Activation::Kind::tanh>},
      {"Softplus", activation<Activation::Kind::softplus>},
      {"Softsign", activation<Activation::Kind::softsign>},
      {"Relu", +[](Call& c) { return clipped(c[0], HUGE_VAL); }},
      {"Relu6", +[](Call& c) { return clipped(c[0], 6); }},
      {"Elu",
       +[](Call& c) {
         return activate({Activation::Kind::elu, 1, 1}, c[0]);
       }},
      {"Selu", +[](Call& c) { return activate(Activation::selu(), c[0]); }},
      {"LeakyRelu",
       +[](Call& c) {
         return activate({Activation::Kind::leaky_relu, c.real("alpha", 0.2)}, c[0]);
       }},

      {"Add", of_two<Binary::add>},
      {"AddV2", of_two<Binary::add>},
      {"AddN", add_all},
      {"AccumulateNV2", add_all},
      {"BiasAdd", add_bias},
      {"BiasAddV1", add_bias},
      {"Sub", of_two<Binary::subtract>},
      {"Mul", of_two<Binary::multiply>},
      {"Div", of_two<Binary::divide>},
      {"RealDiv", of_two<Binary::divide>},
      {"FloorDiv", of_two<Binary::floor_divide>},
      {"TruncateDiv", +[](Call& c) { return unary(Unary::trunc, c[0] / c[1]); }},
      {"FloorMod", of_two<Binary::floor_modulo>},
      {"Mod", of_two<Binary::remainder>},
      {"TruncateMod", of_two<Binary::remainder>},
      {"Pow", of_two<Binary::power>},
      {"Atan2", of_two<Binary::atan2>},
      {"Minimum", of_two<Binary::minimum>},
      {"Maximum", of_two<Binary::maximum>},
      {"LogicalAnd", of_two<Binary::bit_and>},
      {"LogicalOr", of_two<Binary::bit_or>},
      {"BitwiseAnd", of_two<Binary::bit_and>},
      {"BitwiseOr", of_two<Binary::bit_or>},
      {"BitwiseXor", of_two<Binary::bit_xor>},
      {"SquaredDifference", +[](Call& c) { return unary(Unary::square, c[0] - c[1]); }},
      {"DivNoNan", +[](Call& c) { return zero_where(is_zero(c[1]), c[0] / c[1]); }},
      {"MulNoNan", +[](Call& c) { return zero_where(is_zero(c[1]), c[0] * c[1]); }},
      {"Xdivy", +[](Call& c) { return zero_where(is_zero(c[0]), c[0] / c[1]); }},
      {"Xlogy", +[](Call& c) { return zero_where(is_zero(c[0]), c[0] * unary(Unary::log, c[1])); }},
      {"Xlog1py",
       +[](Call& c) { return zero_where(is_zero(c[0]), c[0] * unary(Unary::log1p, c[1])); }},
      {"ClipByValue", +[](Call& c) { return maximum(minimum(c[0], c[2]), c[1]); }},

      {"Equal", comparison<Relation::equal>},
      {"NotEqual", comparison<Relation::not_equal>},
      {"Less", comparison<Relation::less>},
      {"LessEqual", comparison<Relation::less_equal>},
      {"Greater", comparison<Relation::greater>},
      {"GreaterEqual", comparison<Relation::greater_equal>},
      {"ApproximateEqual",
       +[](Call& c) {
         return compare(Relation::less, unary(Unary::abs, c[0] - c[1]), c.real("tolerance", 1e-5));
       }},
      {"Select", select_rows},
      {"SelectV2", +[](Call& c) { return select(c[0], c[1], c[2]); }},

      {"MatMul", matrix_product},
      {"SparseMatMul", sparse_product},
      {"Einsum", contract},
      {"BatchMatMul", batch_product},
      {"BatchMatMulV2", batch_product},
      {"BatchMatMulV3", batch_product},
  };
}

}  // namespace netlift::tensorflow
