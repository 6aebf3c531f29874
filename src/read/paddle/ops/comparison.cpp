#include <charconv>
#include <cmath>

#include "compose/bits.h"
#include "compose/complex.h"
#include "read/paddle/ops/table.h"

// Comparisons, logic and bits.
namespace netlift::paddle {
namespace {

// Paddle takes floats to be equal if they are very close: within 1e-8, and from Paddle 3 on 1e-15.
Wire equality(OpReader& op, Wire a, Wire b) {
  if (a.dtype() == DType::complex64) {
    return equality(op, real_part(a), real_part(b)) &
           equality(op, imaginary_part(a), imaginary_part(b));
  }
  if (a.dtype() != DType::float32 && a.dtype() != DType::float64) return equal(a, b);
  return equal(a, b) | (magnitude(a - b) < (op.is_from_json() ? 1e-15 : 1e-8));
}

template <Relation relation>
Wire comparison(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  if (relation == Relation::equal) return equality(op, x, y);
  if (relation == Relation::not_equal && !is_integer(x.dtype())) return ~equality(op, x, y);
  return compare(relation, x, y);
}

// Tensors of different shapes are unequal, and either shape may be free.
Wire equal_all(OpReader& op) {
  const Wire x = op.input("X");
  const Wire y = op.input("Y");
  if (x.rank() != y.rank()) return x.constant(Tensor(DType::boolean, {}));
  const Wire a = reshape(x, {-1});
  const Wire b = reshape(y, {-1});
  const Wire alike = equality(op, slice(a, 0, 0, size_of(b, 0)), slice(b, 0, 0, size_of(a, 0)));
  return reduce_all(Reduction::min, concat({alike, equal(shape_of(x), shape_of(y))}, 0));
}

// A protobuf program holds a tolerance as text, since its float attributes are too narrow.
Wire tolerance_of(OpReader& op, std::string_view name, double fallback) {
  if (!op.is_text(name)) return op.scalar(name, DType::float64, fallback);
  const std::string digits = op.string(name, "");
  if (const Wire operand = op.optional_input(name))
    return cast(reshape(operand, {}), DType::float64);
  double value = 0;
  require(std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc(),
          "\"", digits, "\" is not a number");
  return op.scope().constant(Tensor::of<double>({}, {value}));
}

Wire is_close(OpReader& op) {
  const Wire x = op.input("Input");
  const Wire y = op.input("Other");
  const Wire reach = tolerance_of(op, "atol", 1e-8) +
                     tolerance_of(op, "rtol", 1e-5) * cast(magnitude(y), DType::float64);
  const Wire near = equal(x, y) | (cast(magnitude(x - y), DType::float64) <= reach + 1e-15);
  return op.flag("equal_nan") ? near | (is_nan(x) & is_nan(y)) : near;
}

Wire is_infinite(Wire x) {
  if (is_complex(x)) return is_infinite(real_part(x)) | is_infinite(imaginary_part(x));
  return is_float(x.dtype()) ? equal(magnitude(x), HUGE_VAL) : is_nan(x);
}

// In a protobuf program, the ops without "_v2" in their names say whether any element is NaN or
// infinite, in one bool.
Wire classify(OpReader& op) {
  const Wire x = op.any_rank_input();
  const Wire found = op.type().starts_with("isnan")   ? is_nan(x)
                     : op.type().starts_with("isinf") ? is_infinite(x)
                                                      : is_nan(x) | is_infinite(x);
  const bool maps = op.is_from_json() || op.type().ends_with("_v2");
  const Wire result = maps ? found : reduce_all(Reduction::max, found);
  return op.type().starts_with("isfinite") ? ~result : result;
}

Wire truth(OpReader& op, std::string_view name) { return to_bool(op.any_rank_input(name)); }

template <BinaryFunction function>
Wire logical(OpReader& op) {
  return binary(function, truth(op, "X"), truth(op, "Y"));
}

template <BinaryFunction function>
Wire bitwise(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  return binary(function, x, y);
}

Wire left_shift(OpReader& op) {
  op.ignore("is_arithmetic");
  return bitwise<BinaryFunction::shift_left>(op);
}

Wire right_shift(OpReader& op) {
  if (op.flag("is_arithmetic", true)) return bitwise<BinaryFunction::shift_right>(op);
  const auto [x, y] = op.aligned_pair();
  return bit_cast(binary(BinaryFunction::shift_right, as_unsigned(x), as_unsigned(y)), x.dtype());
}

}  // namespace

OpFamily comparison_ops() {
  using enum BinaryFunction;
  return {
      {"equal", comparison<Relation::equal>, "X Y"},
      {"not_equal", comparison<Relation::not_equal>, "X Y"},
      {"less_than", comparison<Relation::less>, "X Y"},
      {"less_equal", comparison<Relation::less_equal>, "X Y"},
      {"greater_than", comparison<Relation::greater>, "X Y"},
      {"greater_equal", comparison<Relation::greater_equal>, "X Y"},
      {"equal_all", equal_all, "X Y"},
      {"isclose", is_close, "Input Other rtol atol"},
      {"allclose", [](OpReader& op) { return reduce_all(Reduction::min, is_close(op)); },
       "Input Other rtol atol"},
      {"isnan isinf isfinite isnan_v2 isinf_v2 isfinite_v2", classify},
      {"logical_and", logical<bit_and>, "X Y"},
      {"logical_or", logical<bit_or>, "X Y"},
      {"logical_xor", logical<bit_xor>, "X Y"},
      {"logical_not", [](OpReader& op) { return ~truth(op, "X"); }},
      {"bitwise_and", bitwise<bit_and>, "X Y"},
      {"bitwise_or", bitwise<bit_or>, "X Y"},
      {"bitwise_xor", bitwise<bit_xor>, "X Y"},
      {"bitwise_not", [](OpReader& op) { return ~op.any_rank_input(); }},
      {"bitwise_left_shift", left_shift, "X Y"},
      {"bitwise_right_shift", right_shift, "X Y"},
  };
}

}  // namespace netlift::paddle
